import Basics
import Model

/// Reads a large audience, one batch in each transaction.
struct FanOutStep {
    /// How many members one step counts, and over how many topics.
    private static let countLimit: Int = 20_000
    private static let countedTopics: Int = 250
    /// How soon to look again when the queue is full.
    private static let fullQueueWait: TimeSpan = .seconds(1)
    private static let reservation: TimeSpan = .seconds(1)

    private let work: UnitOfWork
    private let notification: OpenNotification
    private var storage: any Transaction { work.storage }
    private var progress: AudienceProgress {
        get { notification.record.notification.reading }
        nonmutating set { notification.record.notification.reading = newValue }
    }

    /// Its message must have been loaded.
    init(_ work: UnitOfWork, _ notification: OpenNotification) {
        self.work = work
        self.notification = notification
    }

    /// Devices that register after this are left out of its groups.
    func begin(_ audience: Audience, flow: Flow) throws {
        let fanOut: FanOut = FanOut(notification: notification.id, app: notification.record.app, flow: flow)
        try add(FanOutPlan.parts(of: audience, in: fanOut, lastDevice: try work.lastDeviceID()))
        progress.size += audience.namedCount
        if audience.hasGroups { work.caches.groups[notification.id] = AudienceGroups(of: audience, now: work.now) }
        setTimer()
        work.noteDue(fanOut, at: work.now)
    }

    /// The timers see to an audience that is still unread at its deadline. Each of its recipients is then logged as expired.
    func setTimer() {
        notification.record.wake(by: work.rules(of: notification).deadline ?? work.now + .days(1))
    }

    /// Reads up to `limit` recipients, and gives when to read on. Nil when nothing is left, or it is paused.
    func read(limit wanted: Int) throws -> Timestamp? {
        guard progress.openParts > 0 else { return nil }
        guard !notification.record.isCancelled else {
            try abandon()
            return nil
        }
        guard !notification.record.isPaused || work.rules(of: notification).isPastDeadline else { return nil }
        let partLimit: Int = (wanted + FanOutPlan.namesPerPart - 1) / FanOutPlan.namesPerPart
        let taken: Deferred<[FanOutPart]> = try storage.takeParts(of: notification.id, limit: partLimit, now: work.now)
        let (limit, resumeAt): (Int, Timestamp) = try allowance(of: wanted)
        let parts: [FanOutPart] = try taken.get()
        guard !parts.isEmpty else { return work.now + UnitOfWork.contentionWait }

        let isCounting: Bool = parts.contains { $0.stage == .counting }
        if let part = parts.first(where: { $0.stage == .counting }) { try count(part) }
        if limit > 0, progress.openParts > 0 { try read(parts.filter { $0.stage != .counting }, limit: limit) }
        guard progress.openParts > 0 else { return nil }
        return limit > 0 || isCounting ? work.now : resumeAt
    }

    /// Leaves the rest unread.
    func abandon() throws {
        let removed: Int = try storage.removeAllParts(of: notification.id).get()
        progress.openParts -= removed
        if removed > 0 { progress.isCutShort = true }
    }

    /// Cuts up the rest of a fan-out that format 1 left. Nothing may move the names of its audience before this has run.
    func plan(_ part: FanOutPart) throws {
        guard let audience = try storedAudience() else { return }
        try remove([part])
        try add(
            FanOutPlan.parts(
                of: audience, in: part.fanOut, lastDevice: part.lastDevice, skipping: part.position,
                afterDevice: part.afterDevice))
        progress.size += audience.namedCount
        progress.read += notification.record.notification.counts.total
    }

    /// How many recipients may be read now, and if none, when to ask again.
    private func allowance(of wanted: Int) throws -> (limit: Int, resumeAt: Timestamp) {
        guard let message = notification.message, !work.rules(of: notification).isPastDeadline else {
            return (wanted, work.now)
        }
        // Each device has its own hour, so all must be read before the first of them comes.
        guard !message.timing.isLocal else { return (wanted, work.now) }
        let app: AppID = notification.record.app
        let depths: Deferred<[LaneID: Int]> = try work.depths(of: [app])
        try work.takePacers(of: message.rate == nil ? [] : [notification.id]).get()
        let room: QueueRoom = work.queueRoom(of: app, depths: try depths.get())
        let limit: Int = min(wanted, room.allowance(forFanOutHolding: notification.record.notification.counts.queued))
        guard limit > 0, let rate = message.rate else { return (limit, work.now + Self.fullQueueWait) }
        let nextReading: Timestamp = work.pacers[notification.id]?.nextReading ?? work.now + UnitOfWork.contentionWait
        return (nextReading > work.now ? 0 : min(limit, rate * Pacer.lookAhead.wholeSeconds), nextReading)
    }

    private func read(_ parts: [FanOutPart], limit: Int) throws {
        guard let first = parts.first else { return }
        let reader: PartReader = PartReader(
            source: storage, pseudonyms: work.pseudonyms, rules: work.rules(of: notification))
        var reading: PartReader.Reading
        switch first.stage {
        case .counting, .unplanned:
            return try plan(first)
        case .names, .user:
            let partLimit: Int = max(1, limit / FanOutPlan.namesPerPart)
            reading = try reader.readNames(Array(parts.prefix(partLimit)), limit: limit)
            reading.targets = reading.targets.withoutRepeats
            let fresh: Set<DeviceID> = try storage.markReached(
                reading.targets.compactMap(\.deviceID), by: notification.id
            ).get()
            reading.targets.removeAll { $0.deviceID.map(fresh.contains) == false }
        case .groups:
            guard let groups = try groups() else { return }
            reading = try reader.readGroups(first, of: groups, limit: limit)
            if storage.isShared { share(&reading, of: first, groups: groups) }
            if groups.hasNames, let last = reading.targets.last?.deviceID {
                let range: DeviceRange = DeviceRange(after: first.afterDevice, last: last.number)
                let reached: Set<DeviceID> = try storage.reached(by: notification.id, in: range).get()
                reading.targets.removeAll { $0.deviceID.map(reached.contains) == true }
            }
        }
        progress.read += reading.progress
        try remove(reading.finished)
        try storage.save(reading.advanced)
        try add(reading.added)
        var pushes: PushMaker = PushMaker(work)
        try pushes.add(reading.targets, of: notification, placement: .bulk(first.fanOut.flow))
        try pushes.finish()
    }

    /// Leaves the far end of a long range for another node to read.
    private func share(_ reading: inout PartReader.Reading, of before: FanOutPart, groups: AudienceGroups) {
        guard var part = reading.advanced.first else { return }
        if let cut = FanOutPlan.cut(
            of: part, found: reading.progress, after: before.afterDevice, topicCount: groups.topics.count)
        {
            var rest: FanOutPart = FanOutPart(fanOut: part.fanOut, stage: .groups, lastDevice: part.lastDevice)
            rest.afterDevice = cut
            reading.added.append(rest)
            part.lastDevice = cut
            groups.merges[part.id]?.end(at: cut)
        }
        // Another node would have to fetch a page of every topic again.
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

    private func groups() throws -> AudienceGroups? {
        let groups: AudienceGroups? =
            try work.caches.groups[notification.id] ?? storedAudience().map { AudienceGroups(of: $0, now: work.now) }
        groups?.usedAt = work.now
        work.caches.groups[notification.id] = groups
        return groups
    }

    /// Nil when it cannot be read, and the fan-out has then been ended.
    private func storedAudience() throws -> Audience? {
        let request: StoredRequest? = try storage.audiences(of: [notification.id]).get().first
        if let audience = work.audience(in: request, of: notification) { return audience }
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

extension UnitOfWork {
    /// When it cannot be read nobody can be named, so one entry in the log stands for all.
    func audience(in request: StoredRequest?, of notification: OpenNotification) -> Audience? {
        let request: StoredRequest = request ?? StoredRequest(notification: notification.id)
        if let audience = decoding(notification.id, request.decodeAudience) { return audience }
        var entry: LogEntry = LogEntry(
            app: notification.record.app, notification: notification.id, status: .failed, finishedAt: now)
        entry.report.reason = Reason.unreadable.rawValue
        log(entry, for: notification)
        notification.record.notification.reading.isCutShort = true
        return nil
    }
}
