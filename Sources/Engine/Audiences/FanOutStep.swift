import Basics
import Model

/// Reads a large audience, one batch in each transaction.
struct FanOutStep {
    /// How many members one step counts, and over how many topics.
    private static let countLimit: Int = 20_000
    private static let countedTopics: Int = 250
    /// How soon to look again when the disk is full, or when the queue is full and not draining.
    private static let fullQueueWait: TimeSpan = .seconds(1)
    /// Skipping this many devices takes about as long as making one push.
    private static let readsInRow: Int = 4
    private static let reservation: TimeSpan = .seconds(1)

    /// How many recipients may be read now, and if none, when to ask again.
    private struct Allowance {
        var limit: Int
        var resumeAt: Timestamp
        /// How many pushes fit into the fan-out's share of the queue. The rest go to the deferred lane, which takes none of it.
        var room: Int = .max
        /// The providers to leave to a reading of their own.
        var behind: Set<ProviderKind> = []
    }

    private let work: UnitOfWork
    private let notification: OpenNotification
    private let meter: Meter
    private var storage: any Transaction { work.storage }
    private var progress: AudienceProgress {
        get { notification.record.notification.reading }
        nonmutating set { notification.record.notification.reading = newValue }
    }

    /// The notification's message must have been loaded.
    init(_ work: UnitOfWork, _ notification: OpenNotification, _ meter: Meter) {
        self.work = work
        self.meter = meter
        self.notification = notification
    }

    /// Starts the fan-out. Devices that register later are left out of its groups.
    func begin(_ audience: Audience, listMembers: Int, flow: Flow) throws {
        let fanOut = FanOut(notification: notification.id, app: notification.record.app, flow: flow)
        try add(FanOutPlan.parts(of: audience, in: fanOut, lastDevice: try work.lastDeviceID()))
        try work.load(audience.reached).get()
        progress.size += audience.reached.reduce(audience.namedCount + listMembers) {
            $0 + (work[$1]?.record.notification.counts.total ?? 0)
        }
        if audience.hasGroups || !audience.lists.isEmpty { work.keepGroups(of: audience, of: notification.id) }
        if let activity = notification.message?.startedActivity {
            let key: Int = work.pseudonyms.of(activity: activity, user: nil, app: fanOut.app)
            try ActivityWaits(work).noteQueued([
                ActivityStart(key: key, of: notification.id, expiringAt: deadline ?? work.now + Lifetime.longest)
            ])
        }
        setTimer()
        work.noteDue(fanOut, at: work.now)
    }

    /// Sets the notification's timer for its deadline, when any recipients still unread are logged as unsent. If there is no deadline yet,
    /// the timer is set for the earliest time at which there could be one.
    func setTimer() {
        let lifetime: Lifetime = notification.message?.lifetime ?? .unspecified
        notification.record.wake(by: deadline ?? lifetime.deadline(from: max(work.now, lastTurn)))
    }

    var isOverdue: Bool { deadline.map { $0 <= work.time.trusted } ?? false }

    /// Reads a batch for the dispatcher, and tells it when to continue.
    func read(_ reading: FanOutReading) throws {
        if let next = try read(reading, of: reading.fanOut.excluded) { work.noteDue(reading.fanOut, at: next) }
    }

    /// Reads a batch for the timers. Returns when to continue, or nil when nothing is left.
    func readOverdue() throws -> Timestamp? {
        let fanOut = FanOut(notification: notification.id, app: meter.app, flow: .shared)
        return try read(FanOutReading(fanOut, limit: max(1, meter.rowsLeft / 2)), of: nil)
    }

    /// Leaves the rest unread.
    func abandon() throws {
        let removed: Int = try storage.removeAllParts(of: notification.id).get()
        progress.openParts -= removed
        if removed > 0 { progress.isCutShort = true }
    }

    /// When the unread audience becomes overdue. A paced push's lifetime starts at its turn, so a paced message without a fixed expiry has
    /// a deadline only while its app is missing from the settings and no turns are given out.
    private var deadline: Timestamp? {
        if let deadline = work.rules(of: notification).deadline { return deadline }
        return work.apps.profiles[meter.app] == nil ? notification.message?.lifetime.deadline(from: lastTurn) : nil
    }

    private var lastTurn: Timestamp {
        max(notification.record.start, work.pacers[notification.id]?.lastTurn ?? .distantPast)
    }

    /// Reads a batch from the parts that exclude exactly these providers, or from any part if `excluded` is nil. Returns when to continue,
    /// or nil if no part is left or the notification is paused.
    private func read(_ reading: FanOutReading, of excluded: Set<ProviderKind>?) throws -> Timestamp? {
        guard progress.openParts > 0 else { return nil }
        guard !notification.record.isCancelled else {
            try abandon()
            return nil
        }
        guard !notification.record.isPaused || isOverdue else { return nil }
        let partLimit: Int = (reading.limit + FanOutPlan.namesPerPart - 1) / FanOutPlan.namesPerPart
        let taken: Deferred<[FanOutPart]> = try storage.takeParts(
            of: notification.id, excluding: excluded, limit: partLimit, now: work.now)
        let allowance: Allowance = try allowance(for: reading)
        let parts: [FanOutPart] = try taken.get()
        guard !parts.isEmpty else {
            // Either other nodes hold the parts, or the parts have all moved to other readings.
            let exists: Bool =
                try excluded == nil || storage.fanOuts(of: notification.id).get().contains(reading.fanOut)
            return exists ? work.now + UnitOfWork.contentionWait : nil
        }

        let counting: FanOutPart? = parts.first { $0.stage == .counting }
        if let counting { try count(counting) }
        let rest: [FanOutPart] = progress.openParts > 0 ? parts.filter { $0.stage != .counting } : []
        if let part = rest.first, part.stage == .groups || part.list != nil,
            try fork(part, leavingBehind: allowance.behind)
        {
            return work.now
        }
        if allowance.limit > 0 { try read(rest, within: allowance) }
        guard progress.openParts > 0 else { return nil }
        return allowance.limit > 0 || counting != nil ? work.now : allowance.resumeAt
    }

    /// Splits a part in two, so that each set of providers reads the rest of the range at its own pace. Returns whether it did.
    private func fork(_ part: FanOutPart, leavingBehind behind: Set<ProviderKind>) throws -> Bool {
        let others = Set<ProviderKind>(ProviderKind.allCases).subtracting(behind).subtracting(part.fanOut.excluded)
        guard !behind.isEmpty, others.contains(where: { work.apps.profiles[meter.app]?.has($0) == true }) else {
            return false
        }
        var forks: [FanOutPart] = [part, part]
        forks[0].fanOut.excluded.formUnion(behind)
        forks[1].fanOut.excluded.formUnion(others)
        try remove([part])
        try add(forks)
        for fork in forks { work.noteDue(fork.fanOut, at: work.now) }
        return true
    }

    private func allowance(for reading: FanOutReading) throws -> Allowance {
        var allowance = Allowance(
            limit: reading.limit, resumeAt: work.now + Self.fullQueueWait, behind: reading.lagging)
        if storage.isNearlyFull { return Allowance(limit: 0, resumeAt: allowance.resumeAt) }
        guard let message = notification.message, !isOverdue else { return allowance }
        let depths: Deferred<[Lane: Int]> = try work.depths(of: [meter.app])
        try work.takePacers(of: message.rate == nil ? [] : [notification.id]).get()
        let queue: QueueRoom = work.queueRoom(of: meter.app, depths: try depths.get())
        allowance.room = queue.allowance(
            forFanOutHolding: notification.record.notification.counts.queued, excluded: reading.fanOut.excluded,
            isFlowing: reading.down.isEmpty)
        // Each device has its own local time, so all devices must be read before the earliest of those times.
        if message.timing.isLocal { return allowance }
        allowance.limit = min(reading.limit, allowance.room)
        if allowance.room == 0, let profile = work.apps.profiles[meter.app] {
            // Some routes' pushes have filled the fan-out's share. A provider with no bulk pushes queued may still go on.
            let own = Set<ProviderKind>(ProviderKind.allCases.filter(profile.has)).subtracting(reading.fanOut.excluded)
            let starved: Set<ProviderKind> = reading.idle.filter {
                !queue.hasBulk(for: $0, in: profile.environment(for: $0, preferring: nil))
            }
            allowance.behind = starved.isEmpty ? reading.down : own.subtracting(starved)
            if !starved.isEmpty { allowance.limit = reading.limit }
            if reading.down.isEmpty { allowance.resumeAt = work.now + UnitOfWork.contentionWait }
        }
        guard allowance.limit > 0, let rate = message.rate else { return allowance }
        allowance.resumeAt = work.pacers[notification.id]?.nextReading ?? work.now + UnitOfWork.contentionWait
        allowance.limit = allowance.resumeAt > work.now ? 0 : min(allowance.limit, rate * Pacer.lookAhead.wholeSeconds)
        return allowance
    }

    private func read(_ parts: [FanOutPart], within allowance: Allowance) throws {
        let limit: Int = allowance.limit
        guard let first = parts.first else { return }
        let usesLists: Bool = first.list != nil || notification.message?.excludedLists.isEmpty == false
        let reader = PartReader(
            source: storage, pseudonyms: work.pseudonyms, rules: work.rules(of: notification),
            editions: usesLists
                ? try storage.editions(startedBy: notification.id) : [:])
        var reading: PartReader.Reading
        switch first.stage {
        case .counting:
            return
        case .names, .user:
            if first.list != nil {
                guard let groups = try groups() else { return }
                reading = try reader.readList(first, of: groups, limit: limit)
            } else {
                let partLimit: Int = max(1, limit / FanOutPlan.namesPerPart)
                reading = try reader.readNames(Array(parts.prefix(partLimit)), limit: limit)
                reading.targets = reading.targets.withoutRepeats
            }
            guard reading.mayRepeat else { break }
            let fresh: Set<DeviceID> = try storage.markReached(
                reading.targets.compactMap(\.deviceID), by: notification.id
            ).get()
            reading.targets.removeAll { $0.deviceID.map(fresh.contains) == false }
        case .groups:
            guard let groups = try groups() else { return }
            reading = try reader.readGroups(first, of: groups, limit: limit)
            if storage.isShared { share(&reading, of: first, groups: groups) }
            if groups.hasNames, let last = reading.targets.last?.deviceID {
                let range = DeviceRange(after: first.afterDevice, last: last.number)
                let reached: Set<DeviceID> = try storage.reached(by: notification.id, in: range).get()
                reading.targets.removeAll { $0.deviceID.map(reached.contains) == true }
            }
        }
        progress.read += reading.progress
        meter.spend(rows: max(reading.targets.count, reading.devicesRead / Self.readsInRow))
        try remove(reading.finished)
        try storage.save(reading.advanced)
        try add(reading.added)
        var pushes = PushMaker(work)
        let excess: [Target] = Array(reading.targets.dropFirst(allowance.room))
        reading.targets.removeLast(excess.count)
        for (targets, kind) in [(reading.targets, Lane.Kind.bulk), (excess, .deferred)] {
            try pushes.add(
                targets, of: notification, placement: Placement(kind: kind, flow: first.fanOut.flow), within: meter)
        }
        try pushes.finish()
        if notification.record.notification.unopenedAfter != nil {
            let ended: [Name] = reading.finished.filter { $0.stage == .user }.flatMap(\.names.users)
            try Watching(work).noteReading(of: reading.added.flatMap(\.names.users), ended: ended, in: notification)
        }
    }

    /// Leaves the far end of a long range for another node to read.
    private func share(_ reading: inout PartReader.Reading, of before: FanOutPart, groups: AudienceGroups) {
        guard var part = reading.advanced.first else { return }
        if let cut = FanOutPlan.cut(
            of: part, found: reading.devicesRead, after: before.afterDevice, topicCount: groups.topics.count)
        {
            var rest = FanOutPart(fanOut: part.fanOut, stage: .groups, lastDevice: part.lastDevice)
            rest.afterDevice = cut
            reading.added.append(rest)
            part.lastDevice = cut
            groups.merges[part.id]?.end(at: cut)
        }
        // Reserve the part, since another node would have to fetch a page of every topic again.
        if groups.merges[part.id] != nil { part.reservedUntil = work.now + Self.reservation }
        reading.advanced = [part]
    }

    private func count(_ part: FanOutPart) throws {
        guard let groups = try groups() else { return }
        let topics: [Name] = Array(groups.topics.dropFirst(part.position).prefix(Self.countedTopics))
        let members: MemberCount = try storage.countMembers(
            of: topics, range: part.deviceRange, app: part.fanOut.app, limit: Self.countLimit
        ).get()
        progress.size += members.count
        var part: FanOutPart = part
        part.position += members.stop?.index ?? topics.count
        part.afterDevice = members.stop?.device ?? 0
        let isFinished: Bool = members.stop == nil && part.position >= groups.topics.count
        if isFinished { try remove([part]) } else { try storage.save([part]) }
    }

    /// The audience's groups. If they cannot be read, this ends the fan-out and returns nil.
    private func groups() throws -> AudienceGroups? {
        try work.loadGroups([notification.id], within: meter).get()
        if let groups = work.caches.groups.use(notification.id)?.value ?? nil { return groups }
        work.logUnreadableAudience(of: notification)
        try abandon()
        return nil
    }

    private func add(_ parts: [FanOutPart]) throws {
        var parts: [FanOutPart] = parts
        for index in parts.indices { parts[index].id = try storage.nextID(.push) }
        try storage.add(parts)
        progress.openParts += parts.count
    }

    private func remove(_ parts: [FanOutPart]) throws {
        try storage.remove(parts)
        progress.openParts -= parts.count
    }
}
