import Basics
import Model

/// The state that the steps of one transaction share. Steps report where each push goes. The unit of work keeps the resulting counts and
/// writes to the storage in whole sets, so a push's outcome, counts and events commit together.
final class UnitOfWork {
    /// How soon to come back to work that another node holds.
    static let contentionWait: TimeSpan = .milliseconds(100)

    let storage: any Transaction
    let claimant: Claimant
    let apps: AppDirectory
    let caches: Caches
    let logger: Logger
    let salt: Int
    var pseudonyms: Pseudonyms { Pseudonyms(salt: salt) }
    let time: ClockReading
    var now: Timestamp { time.now }
    var changes = Changes()
    /// How many more pushes the dispatcher can take in each lane.
    var room = LaneCounts()
    /// The pacers that this transaction holds.
    var pacers: [NotificationID: Pacer] = [:]
    /// For each app whose timers have run, when to resume the timers that are still due.
    var timersResumeAt: [AppID: Timestamp] = [:]
    var optOuts: [OptOut] = []

    private let open = NotificationIndex()
    private var opened: [OpenNotification] = []
    private var enqueued: [QueuedPush] = []
    private var depthChanges = LaneCounts()
    private var lastDevice: Int?
    private var journal = Journal()
    /// The entries of the log that belong to notifications with `unopened_after`.
    private var watched: [LogEntry] = []

    init(storage: any Transaction, apps: AppDirectory, caches: Caches, logger: Logger, salt: Int, time: ClockReading) {
        self.storage = storage
        claimant = storage.claimant
        self.apps = apps
        self.caches = caches
        self.logger = logger
        self.salt = salt
        self.time = time
    }

    // MARK: Notifications

    subscript(id: NotificationID) -> OpenNotification? { open[id] }

    /// Tracks a notification, so that its changes are saved. It must not be open already.
    func keepOpen(_ notification: OpenNotification) {
        open.insert(notification)
        opened.append(notification)
    }

    /// Opens the notifications with these ids. A notification that is already open keeps its changes.
    func load(_ ids: some Sequence<NotificationID>) throws -> Deferred<Void> {
        var unknown: [NotificationID] = []
        for id in ids where open[id] == nil && id != unknown.last {
            if let notification = caches.fresh.remove(id) { keepOpen(notification) } else { unknown.append(id) }
        }
        let stored: Deferred<[StoredNotification]> = try storage.takeNotifications(unknown.sortedOnce)
        return Deferred { [self] in
            for found in try stored.get() where open[found.record.id] == nil { keepOpen(OpenNotification(found)) }
        }
    }

    func rules(of notification: OpenNotification) -> AudienceRules {
        let record: Notification = notification.record.notification
        var rules = AudienceRules(
            message: notification.message, acceptedAt: min(record.createdAt, now), now: time.trusted)
        switch notification.message?.timing {
        case .now, .after, nil:
            // Martlet has worked this time out, perhaps by a clock that was ahead.
            let start: Timestamp =
                record.status == .scheduled ? notification.record.start : min(notification.record.start, now)
            rules.span = (start, start)
        case .at, .local: break
        }
        rules.past = AudienceRules.Past(
            stamp: notification.record.stamp, pseudonyms: pseudonyms, wasDelayed: notification.record.wasDelayed)
        if notification.message?.timing.isLocal == true {
            rules.appZone = apps.policy(of: notification.record.app).timeZone
        }
        return rules
    }

    /// The rules that depend on who gets the message. Nil if the message treats everybody alike.
    func personRules(of notification: OpenNotification) -> PersonRules? {
        notification.message.flatMap {
            PersonRules(of: $0, under: apps.policy(of: notification.record.app), wasOptIn: notification.record.isOptIn)
        }
    }

    /// Cancels a notification, and returns false if it was already finished or cancelled. Its waiting pushes are ended later, by its timer
    /// or by a sweep.
    @discardableResult
    func cancel(_ notification: OpenNotification) -> Bool {
        guard !notification.record.isFinished, !notification.record.isCancelled else { return false }
        changes.withdrawals.notifications.insert(notification.id)
        notification.record.cancel()
        return true
    }

    // MARK: Pushes

    /// Counts a push out of its lane, once it has been dequeued or its claim has ended. Returns its notification, which must be loaded.
    func removed(_ push: QueuedPush) -> OpenNotification? {
        depthChanges[push.queue.lane] -= 1
        let notification: OpenNotification? = open[push.notification]
        if notification == nil {
            logger.error("dropped a push whose notification is missing", ["id": push.notification.description])
        }
        return notification
    }

    /// Gives pushes to this node's dispatcher, once the transaction has committed.
    func handOver(_ pushes: [Push]) {
        var rest: ArraySlice<Push> = pushes[...]
        while let lane = rest.first?.lane {
            let run: ArraySlice<Push> = rest.prefix { $0.lane == lane }
            changes.claimed[lane, default: []] += run
            depthChanges[lane] += run.count
            rest = rest.dropFirst(run.count)
        }
    }

    func takePacers(of ids: some Sequence<NotificationID>) throws -> Deferred<Void> {
        let taken: Deferred<[NotificationID: Pacer]> = try storage.takePacers(
            of: ids.sortedOnce.filter { pacers[$0] == nil })
        return Deferred { [self] in pacers.merge(try taken.get().mapValues { $0.corrected(now: now) }) { own, _ in own }
        }
    }

    func enqueue(_ push: QueuedPush, of notification: OpenNotification) {
        notification.record.wake(by: push.expiresAt)
        enqueued.append(push)
        enqueued[enqueued.count - 1].queuedAt = now
        depthChanges[push.queue.lane] += 1
    }

    /// Logs a push that will not be tried again.
    func end(_ push: QueuedPush, of notification: OpenNotification, as status: Delivery.Status, because reason: Reason?)
    {
        var entry = LogEntry(push, as: status, at: now)
        // An expired push keeps its earlier reason, since that says what held it up.
        if let reason, status != .expired || push.report.reason == nil {
            entry.report = Report(attempts: push.report.attempts, reason: reason.rawValue)
            entry.report.detail = push.report.caveat
        }
        notification.record.notification.counts.queued -= 1
        log(entry, for: notification)
    }

    /// Logs pushes that were taken from the queue as cancelled. Their notifications must be loaded.
    func cancel(_ taken: [Deferred<[QueuedPush]>], because reason: Reason) throws {
        for push in try taken.flatMap({ try $0.get() }) {
            if let notification = removed(push) { end(push, of: notification, as: .cancelled, because: reason) }
        }
    }

    /// Ends a push if `Admission` would end it without looking at its device or person. Returns whether the push was ended.
    @discardableResult
    func endUnsent(_ push: QueuedPush, of notification: OpenNotification) -> Bool {
        guard
            case .end(let status, let reason)? = Admission.verdict(
                on: push, isCancelled: notification.record.isCancelled, now: time.trusted)
        else { return false }
        end(push, of: notification, as: status, because: reason)
        return true
    }

    func expectLogEntries(_ count: Int) throws {
        try storage.expectIDs(.delivery, count: count)
        journal.entries.reserveCapacity(journal.entries.count + count)
    }

    func log(_ entry: consuming LogEntry, for notification: OpenNotification) {
        entry.purpose = notification.record.notification.purpose
        notification.record.notification.counts[entry.status] += 1
        if notification.record.notification.unopenedAfter != nil { watched.append(copy entry) }
        journal.entries.append(entry)
    }

    /// Counts a reaction on the notification, and in the statistics for `time`.
    func count(_ reaction: Tally.Reaction, to notification: OpenNotification, at time: Timestamp) {
        switch reaction {
        case .received: notification.record.notification.received += 1
        case .opened: notification.record.notification.opened += 1
        case .optOut: notification.record.notification.optOuts += 1
        }
        journal.count(reaction, to: notification.record, at: time)
    }

    func announce(_ kind: Event.Kind, about subject: Int?, facts: [UInt8]? = nil, app: AppID) {
        journal.announce(kind, about: subject, facts: facts, app: app, in: apps, now: now)
    }

    /// The stored depths of the apps' lanes, for `queueRoom`. Cached depths are used if the queue was far from full a moment ago.
    func depths(of appIDs: [AppID]) throws -> Deferred<[Lane: Int]> {
        let stale: [AppID] = appIDs.filter { app in
            guard let known = caches.depths[app] else { return true }
            return !queueRoom(of: app, depths: known.depths).isAmple(after: now - known.readAt)
        }
        let fresh: Deferred<[Lane: Int]> = try storage.depths(of: stale)
        return Deferred { [self] in
            let depths: [Lane: Int] = try fresh.get()
            for app in stale { caches.depths[app] = (depths.filter { $0.key.app == app }, now) }
            return Dictionary(appIDs.flatMap { caches.depths[$0]?.depths ?? [:] }, uniquingKeysWith: +)
        }
    }

    /// The room in an app's queue. `depths` are the stored depths, to which this adds the transaction's own changes.
    func queueRoom(of app: AppID, depths: [Lane: Int]) -> QueueRoom {
        QueueRoom(
            app: app, depths: depths.merging(depthChanges.all, uniquingKeysWith: +),
            limit: apps.profiles[app]?.maxQueued ?? .max)
    }

    /// The highest device id. Reading it once is enough for all of a transaction's fan-outs, since device edits run before them.
    func lastDeviceID() throws -> Int {
        let id: Int = try lastDevice ?? storage.lastDeviceID().get()
        lastDevice = id
        return id
    }

    // MARK: Telling the dispatcher

    func noteDue(_ queue: QueueID, at time: Timestamp) {
        if apps.profiles[queue.lane.app] != nil { changes.due[queue] = earliest(changes.due[queue], time) }
    }

    /// Sets when a queue is next due, after a claim has taken pushes from it. If pushes are due but none could be taken, another node holds
    /// them, so the next try waits for `contentionWait`.
    func replaceDue(of queue: QueueID, with time: Timestamp?, tookAny: Bool) {
        guard apps.profiles[queue.lane.app] != nil else { return }
        changes.due[queue] = time.map { tookAny || $0 > now ? $0 : now + Self.contentionWait }
    }

    func noteDue(_ fanOut: FanOut, at time: Timestamp) {
        if apps.profiles[fanOut.app] != nil { changes.fanOuts[fanOut] = time }
    }

    // MARK: Writing

    /// Writes the pushes that this transaction has enqueued. Call it before reading the queue.
    func flushQueue() throws {
        guard !enqueued.isEmpty else { return }
        try storage.enqueue(enqueued)
        var firstDue: [QueueID: Timestamp] = [:]
        for push in enqueued { firstDue[push.queue] = min(firstDue[push.queue] ?? push.due, push.due) }
        for (queue, time) in firstDue { noteDue(queue, at: time) }
        enqueued = []
    }

    /// Writes all remaining changes to the storage.
    func finish() throws {
        if !watched.isEmpty { try Watching(self).note(watched) }
        try flushQueue()
        try storage.save(pacers)
        if !optOuts.isEmpty {
            try storage.add(optOuts)
            changes.hasOptOuts = true
        }
        try storage.expectIDs(.delivery, count: journal.entries.count)
        try NotificationSaving(self).save(opened.filter { $0.isChanged })
        try journal.write(to: storage, apps: apps, now: now, changes: &changes)
        try storage.adjustDepths(by: depthChanges.all.filter { $0.value != 0 })
        guard !timersResumeAt.isEmpty else { return }
        let next: [AppID: Timestamp] = try storage.nextTimers(of: Array(timersResumeAt.keys)).get()
        for (app, soonest) in timersResumeAt { changes.timers[app] = next[app].map { $0 > now ? $0 : soonest } }
    }
}

extension Sequence where Element: Identifier {
    /// The ids in rising order, without duplicates.
    var sortedOnce: [Element] {
        var ids: [Element] = []
        var isInOrder: Bool = true
        for id in self where id.number != ids.last?.number {
            if id.number < ids.last?.number ?? .min { isInOrder = false }
            ids.append(id)
        }
        return isInOrder ? ids : ids.sorted { $0.number < $1.number }.sortedOnce
    }
}
