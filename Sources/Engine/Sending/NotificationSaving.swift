import Basics
import Model

/// Ends a transaction's work on its notifications: it finishes those that have nothing left, and stores what has changed.
struct NotificationSaving {
    private let work: UnitOfWork

    init(_ work: UnitOfWork) { self.work = work }

    func save(_ changed: [OpenNotification]) throws {
        let storage: any Transaction = work.storage
        if storage.isShared { try refresh(changed.filter { $0.isHeld && $0.isNewlyRead }) }
        var created: [NotificationRecord] = []
        var updated: [NotificationRecord] = []
        var deltas: [NotificationRecord] = []
        var folded: [(notification: NotificationID, delta: Int)] = []
        var whollyRead: [NotificationID] = []
        var noLongerScheduled: [NotificationID] = []
        created.reserveCapacity(changed.count)
        updated.reserveCapacity(changed.count)
        for notification in changed {
            guard notification.isHeld else {
                deltas += delta(of: notification).map { [$0] } ?? []
                continue
            }
            try conclude(notification)
            guard notification.loaded != nil else {
                created.append(notification.record)
                if !storage.isShared { work.caches.keepIfFresh(notification) }
                continue
            }
            updated.append(notification.record)
            if notification.loaded?.status == .scheduled, !notification.record.isScheduled {
                noLongerScheduled.append(notification.id)
            }
            for delta in notification.foldedDeltas { folded.append((notification.id, delta)) }
            if notification.isNewlyRead { whollyRead.append(notification.id) }
        }
        try storage.add(created)
        try storage.save(updated)
        try storage.replaceDeltas(folded, with: deltas)
        try storage.forgetReached(by: whollyRead)
        try storage.removeScheduledUsers(of: noLongerScheduled)
    }

    /// Since these were loaded, other nodes may have made pushes and parts from them. Some of those may even have ended in
    /// this transaction, so only with the newest deltas do the counts say whether anything is left.
    private func refresh(_ notifications: [OpenNotification]) throws {
        for stored in try work.storage.takeNotifications(notifications.map(\.id).sortedOnce).get() {
            work[stored.row.id]?.fold(stored.deltas)
        }
    }

    /// It may be the last change that the notification ever gets, so a timer sees to its folding.
    private func delta(of notification: OpenNotification) -> NotificationRecord? {
        let foldBy: Timestamp = work.now + UnitOfWork.contentionWait
        work.changes.noteTimer(of: notification.record.app, at: foldBy)
        return notification.loaded.map { notification.record.delta(from: $0, foldBy: foldBy) }
    }

    private func conclude(_ notification: OpenNotification) throws {
        guard notification.record.conclude(now: work.now) else {
            if notification.record.wakeAt != notification.loaded?.wakeAt {
                work.changes.noteTimer(of: notification.record.app, at: notification.record.wakeAt)
            }
            return
        }
        work.changes.finished.append(notification.id)
        work.caches.messages.remove(notification.id)
        work.caches.groups.remove(notification.id)
        work.announce(.notificationDone, about: notification.id.number, app: notification.record.app)
        if notification.record.notification.reading.isCutShort { try work.storage.markUnlogged([notification.id]) }
    }
}
