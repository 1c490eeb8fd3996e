import Basics
import JSON
import Model

/// Erasing a user takes many small steps. Her bindings go last: they say which tokens were hers, so until then it can be
/// done again. The log leads to the requests that named her, so only those that it does not wholly show are searched.
extension Engine {
    private static let idsAtOnce: Int = 500
    private static let probesAtOnce: Int = 10_000
    private nonisolated static let bytesAtOnce: Int = 2 << 20

    /// Deletes the user's devices and her record, and blanks the id and their tokens wherever else they stand. What was sent
    /// to her alone loses its text too.
    package func erase(user: Name, app: String, by requester: Requester = .process) async throws {
        let appID: AppID = try id(of: app)
        try await audit(.userErase, app: app, by: requester)
        let (erasure, keys): (Erasure, LogKeys) = try await search(in: app) { try $0.identify(user) }
        for ids in Array(erasure.devices).pieces(of: Self.idsAtOnce) {
            try checkRunning()
            try await run(DeviceEdit(app: appID, ids: ids), cost: ids.count) { devices in
                for id in ids where try devices.device(id)?.user == user { devices.delete(id) }
            }
        }
        try await eraseFromSchedules(erasure, app: app)
        // In the order in which a name can move, so that none slips behind the search.
        try await erase(
            erasure, fromRequests: try await readers.read { try $0.notificationsNotWhollyLogged() }, app: app)
        try await eraseFromLog(erasure, keys: keys, app: app)
        try await write { work in
            let people: [PersonID] = [.user(user)] + erasure.tokens.map(PersonID.token)
            try work.storage.forget(people, app: appID)
            try work.storage.forgetMentions(of: user, app: appID)
            try work.storage.blankFormerBindings(user: user, tokens: Array(erasure.tokens), app: appID)
        }
    }

    private func eraseFromSchedules(_ erasure: Erasure, app: String) async throws {
        let appID: AppID = try id(of: app)
        var before: Int? = .max
        while let end = before {
            try checkRunning()
            let (naming, next): ([ScheduleID], Int?) = try await search(in: app) { [logger] search in
                let records: [ScheduleRecord] = try search.reader.schedules(ids: 0..<end, app: appID, limit: 100)
                return (
                    try records.filter { try erasure.edit($0, logger: logger) != .unchanged }.map(\.id),
                    records.last?.id.number
                )
            }
            before = next
            guard !naming.isEmpty else { continue }
            try await write(cost: 10 * naming.count) { work in
                for var record in try work.storage.lockSchedules(naming, app: appID).get() {
                    switch try erasure.edit(record, logger: work.logger) {
                    case .unchanged: break
                    case .leavesNobody: try work.storage.removeSchedules([record.id])
                    case .changed(let request):
                        record.requestJSON = request
                        try work.storage.replaceRequest(of: record)
                    }
                }
            }
        }
    }

    private func eraseFromLog(_ erasure: Erasure, keys: LogKeys, app: String) async throws {
        guard let span = try await readers.read({ try $0.logSpan(of: nil) }) else { return }
        let step: Int = logBucketSize * max(1, Self.probesAtOnce / keys.count)
        for start in stride(from: span.lowerBound, through: span.upperBound, by: step) {
            try checkRunning()
            let found: [Int] = try await readers.read { try $0.logEntryIDs(with: keys, ids: start..<start + step) }
            for ids in found.pieces(of: Self.idsAtOnce) {
                let entries: [LogEntry] = try await search(in: app) { try $0.reader.logEntries(ids, app: $0.app) }
                try await erase(erasure, fromRequests: entries.map(\.notification), app: app)
                let naming: [Int] = entries.filter { $0.user != nil || $0.token != nil }.map(\.id)
                if !naming.isEmpty { try await write(cost: naming.count) { try $0.storage.blankLogEntries(naming) } }
            }
        }
    }

    private func erase(_ erasure: Erasure, fromRequests ids: [NotificationID], app: String) async throws {
        try await findRequests(naming: erasure, among: ids, app: app) { naming, bytes in
            try await write(cost: naming.count + bytes / 256) { try $0.erase(erasure, from: naming) }
        }
    }

    /// Gives `use` those whose `to` names her, some at a time, with the size of their audiences.
    func findRequests(
        naming erasure: Erasure, among ids: [NotificationID], app: String,
        use: ([NotificationID], _ bytes: Int) async throws -> Void
    ) async throws {
        var rest: ArraySlice<NotificationID> = ids.sortedOnce[...]
        while !rest.isEmpty {
            try checkRunning()
            let asked: [NotificationID] = Array(rest.prefix(Self.idsAtOnce))
            let (naming, bytes, lastRead): ([NotificationID], Int, NotificationID?) = try await search(in: app) {
                [logger] search in
                let requests: [StoredRequest] = try search.reader.audiences(
                    of: asked, app: search.app, byteLimit: Self.bytesAtOnce)
                let naming: [StoredRequest] = requests.filter {
                    Erasure.parse($0.audienceJSON, of: $0.notification, logger: logger).map(erasure.isNamed) == true
                }
                let isCut: Bool = requests.reduce(0) { $0 + $1.audienceJSON.count } > Self.bytesAtOnce
                return (
                    naming.map(\.notification), naming.reduce(0) { $0 + $1.audienceJSON.count },
                    isCut ? requests.last?.notification : asked.last
                )
            }
            rest = rest.drop { $0.number <= lastRead?.number ?? .max }
            if !naming.isEmpty { try await use(naming, bytes) }
        }
    }
}

extension Search {
    /// The user's devices, with every token that they have had under her and that is not now another device's; and all by
    /// which the log may know her.
    func identify(_ user: Name) throws -> (Erasure, LogKeys) {
        let hers: [BindingRecord] = try reader.bindings(ofUser: user, tokens: [], app: app, limit: .max)
        var erasure: Erasure = Erasure(user: user)
        erasure.devices = Set(hers.map(\.binding.device))
        let left: [DeviceID] = hers.filter { $0.endedAt != nil }.map(\.binding.device).sortedOnce
        erasure.devices.subtract(try reader.devices(left, app: app).filter { $0.user != user }.map(\.id))
        erasure.tokens = Set(hers.compactMap(\.token))
        let sharing: [BindingRecord] = try reader.bindings(
            ofUser: nil, tokens: Array(erasure.tokens), app: app, limit: .max)
        erasure.tokens.subtract(sharing.filter { $0.endedAt == nil && $0.user != user }.compactMap(\.token))
        let devices: [DeviceID] = (hers + sharing.filter { $0.token.map(erasure.tokens.contains) == true }).map(
            \.binding.device
        ).sortedOnce
        return (erasure, LogKeys(devices: devices, tokens: Array(erasure.tokens), user: user))
    }
}

extension UnitOfWork {
    fileprivate func erase(_ erasure: Erasure, from ids: [NotificationID]) throws {
        let requests: Deferred<[StoredRequest]> = try storage.lockAudiences(of: ids)
        try load(ids).get()
        let before: [StoredRequest] = try requests.get()
        for case let notification? in ids.map({ self[$0] }) where !notification.record.isFinished {
            try erase(erasure, fromWaitingWorkOf: notification)
        }
        var edited: [StoredRequest] = []
        var hersAlone: [NotificationID] = []
        for var request in before {
            guard let audience = Erasure.parse(request.audienceJSON, of: request.notification, logger: logger) else {
                continue
            }
            if erasure.isAlone(in: audience) { hersAlone.append(request.notification) }
            request.audienceJSON = erasure.applied(to: audience).bytes
            edited.append(request)
        }
        try storage.saveAudiences(edited)
        try eraseMessages(of: hersAlone)
    }

    private func eraseMessages(of ids: [NotificationID]) throws {
        var requests: [StoredRequest] = try storage.messages(of: ids).get()
        for index in requests.indices {
            let id: NotificationID = requests[index].notification
            let message: JSON = Erasure.parse(requests[index].messageJSON, of: id, logger: logger) ?? [:]
            requests[index].messageJSON = Erasure.withoutText(message).bytes
            caches.dropMessage(of: id)
            if let notification = self[id] { cancel(notification) }
        }
        try storage.saveErasedMessages(requests)
    }

    /// What waits for her devices holds no name, and ends when it finds them gone.
    private func erase(_ erasure: Erasure, fromWaitingWorkOf notification: OpenNotification) throws {
        if notification.record.notification.reading.openParts > 0 {
            var parts: [FanOutPart] = try storage.lockNamedParts(of: notification.id).get()
            if let unplanned = parts.first(where: { $0.stage == .unplanned }) {
                try FanOutStep(self, notification).plan(unplanned)
                parts = try storage.lockNamedParts(of: notification.id).get()
            }
            try storage.save(
                parts.compactMap { part in
                    var edited: FanOutPart = part
                    edited.names = erasure.applied(to: part.names)
                    return edited.names.namedCount == part.names.namedCount ? nil : edited
                })
        }
        try flushQueue()
        for var push in try storage.takeQueued(of: notification.id, to: Array(erasure.tokens)).get()
        where removed(push) != nil {
            push.token = nil
            end(push, of: notification, as: .cancelled, because: .deviceDeleted)
        }
    }
}

extension Erasure {
    fileprivate enum ScheduleEdit: Equatable {
        case unchanged, leavesNobody
        case changed([UInt8])
    }

    fileprivate func edit(_ schedule: ScheduleRecord, logger: Logger) throws -> ScheduleEdit {
        guard let request = Self.parse(schedule.requestJSON, of: schedule.id, logger: logger),
            let notification = request["notification"], let audience = notification["to"]
        else { return .unchanged }
        if isAlone(in: audience) { return .leavesNobody }
        let rest: JSON = Self.closingGaps(in: applied(to: audience))
        let edited: JSON = notification.replacing("to", with: rest)
            .replacing("where", with: applied(toFilter: notification["where"] ?? .null))
        guard edited != notification else { return .unchanged }
        let left: Audience = try Audience(stored: rest)
        guard left.namedCount > 0 || left.hasGroups else { return .leavesNobody }
        return .changed(request.replacing("notification", with: edited).bytes)
    }

    /// One damaged row must not stop an erasure, but the operator must know that it could not be searched.
    fileprivate static func parse(_ stored: [UInt8], of id: some Identifier, logger: Logger) -> JSON? {
        do { return try JSON(parsing: stored) } catch {
            logger.error("an erasure passed over a stored request that is not JSON", ["id": id.description])
            return nil
        }
    }
}

extension Array {
    fileprivate func pieces(of size: Int) -> [[Element]] {
        stride(from: 0, to: count, by: size).map { Array(self[$0..<Swift.min($0 + size, count)]) }
    }
}
