import Basics
import Model

/// What happens unasked: schedules fire, scheduled notifications start, and pushes that nobody will claim in time end, as
/// when their route is paused.
struct Timers {
    private static let scheduleLimit: Int = 20
    /// How soon to try again what has no app in the settings, no room in the queue, or cannot be read.
    private static let scheduleRetry: TimeSpan = .seconds(10)
    /// How soon to look again at a notification that waits for its app, or whose pushes are all claimed.
    private static let recheck: TimeSpan = .minutes(1)

    private let work: UnitOfWork
    /// About how many rows one step may touch.
    private let budget: Int

    init(_ work: UnitOfWork, budget: Int) {
        self.work = work
        self.budget = budget
    }

    func run() throws {
        let schedules: Deferred<[ScheduleRecord]> = try work.storage.takeDueSchedules(
            now: work.now, limit: Self.scheduleLimit)
        let ids: [NotificationID] = try work.storage.takeAwakeNotifications(now: work.now, limit: max(1, budget / 2))
            .get()
        let due: [ScheduleRecord] = try schedules.get()
        try work.load(ids).get()
        // The others only had deltas, which loading them has folded in.
        let awake: [OpenNotification] = ids.compactMap { work[$0] }.filter {
            $0.isHeld && $0.record.wakeAt.map { $0 <= work.now } == true
        }
        try sweep(awake.filter { !$0.record.isScheduled })
        try start(awake.filter(\.record.isScheduled))
        try fire(due)
        // What is due and yet could not be taken is in another node's hands.
        work.timersResumeAt = ids.isEmpty && due.isEmpty ? work.now + UnitOfWork.contentionWait : work.now
    }

    /// Ends what is cancelled or has expired of these notifications, and sets each one's next timer.
    func sweep(_ notifications: [OpenNotification]) throws {
        guard !notifications.isEmpty else { return }
        for notification in notifications { notification.record.wakeAt = nil }
        try sweepFanOuts(of: notifications.filter { $0.record.notification.reading.openParts > 0 })
        try work.flushQueue()
        let answers: [Deferred<(pushes: [QueuedPush], nextExpiry: Timestamp?)>] = try notifications.map {
            let time: Timestamp = $0.record.isCancelled ? Timestamp(milliseconds: .max) : work.now
            return try work.storage.takeExpiring(of: $0.id, by: time, limit: max(1, budget / notifications.count))
        }
        for (notification, answer) in zip(notifications, answers) {
            let (pushes, nextExpiry): ([QueuedPush], Timestamp?) = try answer.get()
            let isCancelled: Bool = notification.record.isCancelled
            for push in pushes where work.removed(push) != nil {
                work.end(
                    push, of: notification, as: isCancelled ? .cancelled : .expired,
                    because: isCancelled ? .cancelled : .expired)
            }
            let soonest: Timestamp = pushes.isEmpty ? work.now + UnitOfWork.contentionWait : work.now
            if let nextExpiry {
                notification.record.wake(by: isCancelled ? soonest : max(nextExpiry, soonest))
            } else if notification.record.notification.counts.queued > 0 {
                notification.record.wake(by: work.now + Self.recheck)
            }
        }
    }

    private func sweepFanOuts(of notifications: [OpenNotification]) throws {
        try work.loadMessages(notifications.lazy.filter { !$0.record.isCancelled }.map(\.id)).get()
        var hasRead: Bool = false
        for notification in notifications {
            let step: FanOutStep = FanOutStep(work, notification)
            if notification.record.isCancelled {
                try step.abandon()
            } else if work.rules(of: notification).isPastDeadline, !exchange(&hasRead, with: true) {
                if let next = try step.read(limit: budget) { notification.record.wake(by: next) }
            } else {
                step.setTimer()
            }
        }
    }

    private func start(_ awake: [OpenNotification]) throws {
        var cost: Int = 0
        let chosen: [OpenNotification] = Array(
            awake.prefix { notification in
                defer { cost += max(1, notification.record.notification.reading.size) }
                return cost < budget
            })
        guard !chosen.isEmpty else { return }
        let requests: Deferred<[StoredRequest]> = try work.storage.audiences(of: chosen.map(\.id))
        try work.loadMessages(chosen.lazy.map(\.id)).get()
        let byID: [NotificationID: StoredRequest] = Dictionary(
            uniqueKeysWithValues: try requests.get().map { ($0.notification, $0) })

        var starting: [(notification: OpenNotification, audience: Audience)] = []
        for notification in chosen {
            guard work.apps.profiles[notification.record.app] != nil || work.rules(of: notification).isPastDeadline
            else {
                notification.record.wakeAt = work.now + Self.recheck  // The app may come back into the settings.
                continue
            }
            notification.record.begin()
            if let audience = work.audience(in: byID[notification.id], of: notification) {
                starting.append((notification, audience))
            }
        }
        try Intake(work).start(
            starting,
            placement: Self.placement(forNames: starting.reduce(0) { $0 + $1.audience.namedCount }, of: awake.count))
    }

    /// A firing commits together with the time of the next, so it happens once.
    private func fire(_ due: [ScheduleRecord]) throws {
        var schedules: [ScheduleRecord] = []
        var firings: [(place: Int, recurrence: Recurrence)] = []
        var cost: Int = 0
        for var schedule in due where cost < budget {
            // Unless it fires, it is late and not lost.
            schedule.nextAt = work.now + Self.scheduleRetry
            schedules.append(schedule)
            guard work.apps.profiles[schedule.app] != nil,
                let recurrence = work.decoding(schedule.id, schedule.decodeRecurrence)
            else { continue }
            firings.append((schedules.count - 1, recurrence))
            cost += recurrence.submission.audience.readingCost
        }
        let placement: Placement = Self.placement(
            forNames: firings.reduce(0) { $0 + $1.recurrence.submission.audience.namedCount }, of: due.count)
        let requests: [PendingSend] = firings.map {
            PendingSend(
                $0.recurrence.submission, app: schedules[$0.place].app, placement: placement,
                schedule: (schedules[$0.place].isOptIn, schedules[$0.place].stamp))
        }
        try Intake(work).accept(requests)
        for ((place, recurrence), request) in zip(firings, requests) {
            guard case .accepted(let notification) = request.outcome else { continue }
            schedules[place].isOptIn = notification.record.isOptIn
            schedules[place].lastNotification = notification.id
            schedules[place].plan(recurrence, after: work.now)
        }
        try work.storage.save(schedules)
    }

    /// Many that were scheduled for one moment are a campaign, however small each of them is.
    private static func placement(forNames count: Int, of notifications: Int) -> Placement {
        max(count, notifications) < Lane.smallLimit ? .small : .bulk(.shared)
    }
}
