import Basics
import Engine
import JSON
import Model

/// A notification that the writer is working on. Its row is written once a commit, however often it changed.
final class OpenNotification {
    var stored: StoredNotification
    var isNew: Bool

    fileprivate var hasJustFinished: Bool = false
    fileprivate var changedAt: Timestamp?
    fileprivate var message: Message?
    var audience: Audience?

    init(_ stored: StoredNotification, isNew: Bool) {
        self.stored = stored
        self.isNew = isNew
    }

    var id: NotificationID { stored.notification.id }
    var createdAt: Timestamp { stored.notification.createdAt }
    var isScheduled: Bool { stored.notification.status == .scheduled }
    var isCancelled: Bool { stored.notification.status == .cancelled }
}

/// Saves reading and parsing a request again between its acceptance and its outcomes. It can be dropped at any commit.
struct NotificationCache {
    private static let weightLimit: Int = 16 << 20

    fileprivate var open: [NotificationID: (notification: OpenNotification, weight: Int)] = [:]
    /// In a fan-out, the next row wants the same one.
    fileprivate var last: OpenNotification?
    fileprivate var changed: [OpenNotification] = []
    private var weight: Int = 0

    /// `requestBytes` is the size of the JSON that it now holds parsed.
    fileprivate mutating func keep(_ notification: OpenNotification, requestBytes: Int = 0) {
        let added = 256 + 3 * requestBytes
        open[notification.id, default: (notification, 0)].weight += added
        weight += added
    }

    mutating func drop(_ id: NotificationID) {
        weight -= open.removeValue(forKey: id)?.weight ?? 0
        last = nil
    }

    mutating func trim() {
        if weight > Self.weightLimit { (open, weight, last) = ([:], 0, nil) }
    }
}

extension Writer {
    func create(_ submission: Submission, app: StoredApp, now: Timestamp) throws -> OpenNotification {
        var notification = Notification(
            id: NotificationID(number: try coordinator.nextID(.notification)), createdAt: now)
        (notification.label, notification.rejected) = (submission.message.label, submission.audience.rejected)
        let start = submission.message.timing.span(accepted: now).first
        if start > now { (notification.status, notification.scheduledFor) = (.scheduled, start) }
        let wakeAt = start > now ? start : submission.message.lifetime.deadline(from: now)
        let open = OpenNotification(
            StoredNotification(app: app.id, notification: notification, wakeAt: wakeAt), isNew: true)
        open.message = submission.message
        try database.saveRequest(submission, of: notification.id)
        notifications.keep(open, requestBytes: submission.messageJSON.count + 100 * notification.rejected.count)
        touch(open, now: now)
        return open
    }

    func open(_ id: NotificationID) throws -> OpenNotification? {
        if let last = notifications.last, last.id == id { return last }
        if let cached = notifications.open[id] {
            notifications.last = cached.notification
            return cached.notification
        }
        try coordinator.lock(id)
        guard let stored = try database.notification(id) else { return nil }
        let open = OpenNotification(stored, isNew: false)
        notifications.keep(open, requestBytes: 100 * stored.notification.rejected.count)
        return open
    }

    /// Locks them in order, which keeps two nodes from waiting for each other, and reads them in one round trip.
    func anticipate(_ ids: some Sequence<NotificationID>, withMessages: Bool) throws {
        guard coordinator.isShared else { return }
        for id in Set(ids).sorted(by: { $0.number < $1.number }) {
            if notifications.open[id] == nil {
                try coordinator.lock(id)
                try database.query(notification: id).anticipate()
            }
            if withMessages, notifications.open[id]?.notification.message == nil {
                try database.query(messageOf: id).anticipate()
            }
        }
    }

    /// Nil for a request that no longer reads, so that one bad row fails its own pushes and holds up no others.
    func message(of open: OpenNotification) throws -> Message? {
        if open.message == nil {
            let json = try database.messageJSON(of: open.id)
            open.message = try? Message(reading: JSON(parsing: json))
            notifications.keep(open, requestBytes: json.count)
        }
        return open.message
    }

    func audience(of open: OpenNotification) throws -> Audience? {
        if open.audience == nil {
            let json = try database.audienceJSON(of: open.id)
            open.audience = try? Audience(reading: JSON(parsing: json))
            notifications.keep(open, requestBytes: json.count)
        }
        return open.audience
    }

    /// Marks it to be saved.
    func touch(_ open: OpenNotification, now: Timestamp) {
        if open.changedAt == nil { notifications.changed.append(open) }
        open.changedAt = now
    }

    /// How it stands, now that the changes of one operation are all made.
    func conclude(_ open: OpenNotification) -> Notification {
        if open.stored.notification.finishedAt == nil, open.stored.notification.counts.queued == 0,
            !open.stored.isExpanding, !open.isScheduled
        {
            open.stored.notification.finishedAt = open.changedAt
            open.stored.wakeAt = nil
            if !open.isCancelled { open.stored.notification.status = .done }
            changes.finished.append(open.id)
            open.hasJustFinished = true
        }
        return open.stored.notification
    }

    func saveNotifications() throws {
        // Single sends finish in the order in which they came and all alike, so one statement serves a run of them.
        var runs: [(ids: ClosedRange<Int>, standing: StoredNotification.Standing)] = []
        for open in exchange(&notifications.changed, with: []) {
            _ = conclude(open)
            if exchange(&open.hasJustFinished, with: false), let now = open.changedAt {
                try announce(.notificationDone, about: open.id.number, app: open.stored.app, now: now)
            }
            let (id, standing) = (open.id.number, open.stored.standing)
            if exchange(&open.isNew, with: false) {
                try database.insert(open.stored)
            } else if let run = runs.last, run.ids.upperBound + 1 == id, run.standing == standing {
                runs[runs.count - 1].ids = run.ids.lowerBound...id
            } else {
                runs.append((id...id, standing))
            }
            open.changedAt = nil
            changes.nextChore = earliest(changes.nextChore, standing.wakeAt)
            if standing.finishedAt != nil { notifications.drop(open.id) }
        }
        for run in runs { try database.update(notifications: run.ids, to: run.standing) }
    }
}
