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
                let (entries, informed): ([LogEntry], Erasure) = try await search(in: app) { search in
                    let entries: [LogEntry] = try search.reader.logEntries(ids, app: search.app)
                    return (entries, try search.noting(entries, in: erasure))
                }
                try await erase(informed, fromRequests: entries.map(\.notification), app: app)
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

    /// For an export: those that may name her, oldest first. `delivered` are those of her deliveries. The others are still
    /// scheduled, or were cut short.
    package func notifications(naming subject: Erasure, delivered: [NotificationID], app: String) async throws
        -> [NotificationID]
    {
        let unlogged: [NotificationID] = try await readers.read { try $0.notificationsNotWhollyLogged() }
        var ids: [NotificationID] = []
        try await findRequests(naming: subject, among: delivered + unlogged, app: app) { naming, _ in ids += naming }
        return ids
    }

    /// Gives `use` those whose `to` names her, some at a time, with the size of their audiences.
    private func findRequests(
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
                let naming: [StoredRequest] = requests.filter { request in
                    Erasure.parse(request.audienceJSON, of: request.notification, logger: logger).map {
                        erasure.isNamed(in: $0) || erasure.asOf(request.notification).isNamed(in: $0)
                    } == true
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

extension Array {
    fileprivate func pieces(of size: Int) -> [[Element]] {
        stride(from: 0, to: count, by: size).map { Array(self[$0..<Swift.min($0 + size, count)]) }
    }
}
