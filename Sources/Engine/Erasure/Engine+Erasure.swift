import Basics
import JSON
import Model

/// Erasing a user takes many small steps. Her bindings go last: they say which tokens were hers, so an interrupted erasure can be repeated.
/// The log leads to the requests that named her, so other requests are searched only if they are not wholly logged.
extension Engine {
    private static let idsAtOnce: Int = 500
    /// How many notifications with filters to edit in one commit. Few, since each is loaded with its whole request.
    private static let filtersAtOnce: Int = 10
    private static let probesAtOnce: Int = 10_000
    private nonisolated static let bytesAtOnce: Int = 2 << 20

    /// Deletes the user's devices and her record, and blanks her id and her tokens wherever else they are stored. What was sent to her
    /// alone loses its text too.
    package func erase(user: Name, app: String, by requester: Requester = .process) async throws {
        let appID: AppID = try id(of: app)
        let pseudonym: Int = Pseudonyms(salt: salt).of(user)
        try await write(for: appID) { work in
            try work.audit(.userErase, nil, app: app, by: requester)
            try work.storage.noteErasure(of: pseudonym, app: appID, now: work.now)
        }
        let (erasure, keys): (Erasure, LogKeys) = try await search(in: app) { try $0.identify(user) }
        try await eraseFromDevices(erasure, app: app)
        try await cancelPushes(toDeletedOf: erasure.devices.sortedOnce, app: app)
        // Lists come after devices, since a list may be all that keeps a push from her devices.
        try await eraseFromLists(erasure, app: app)
        try await eraseFromSchedules(erasure, app: app)
        // Search in the order in which a name can move (schedules, unlogged requests, the log), so that none slips behind the search.
        try await erase(
            erasure,
            fromRequests: try await search(in: app) { try $0.reader.notificationsNotWhollyLogged(app: $0.app) },
            app: app)
        for ids in try await notifications(filteringBy: erasure, app: app).pieces(of: Self.filtersAtOnce) {
            try await erase(erasure, from: ids, rows: 10 * ids.count, app: app)
        }
        try await eraseFromLog(erasure, keys: keys, app: app)
        try await write(for: appID) { work in
            let people: [PersonID] = [.user(user)] + erasure.tokens.map(PersonID.token)
            try work.storage.forget(people, app: appID)
            try work.eraseInbox(of: Inbox.Owner(app: appID, user: user))
            // Remove her again, since an upload that began during the erasure treated her as a user who had come back.
            try work.storage.removeMember(user, app: appID)
            try work.storage.forgetMentions(of: user, app: appID)
            try work.storage.blankHistory(user: user, tokens: Array(erasure.tokens), app: appID)
            // Note the erasure again, since a backup taken meanwhile has the first note but only part of the erasure.
            try work.storage.noteErasure(of: pseudonym, app: appID, now: work.now)
        }
        purge.request()
    }

    private func eraseFromDevices(_ erasure: Erasure, app: String) async throws {
        let user: Name = erasure.user
        let traces: UserTraces = try await search(in: app) { try $0.reader.traces(of: user, app: $0.app) }
        let devices: [DeviceID] = (erasure.devices + traces.displaced.compactMap(\.device)).sortedOnce
        let installations: [Installation] = traces.installations + traces.setAside.compactMap(\.device.installation)
        let requests: [DeviceRequest] =
            devices.map { .eraseFromDevice(user, $0) } + installations.distinct.map { .eraseFromInstallation(user, $0) }
        for piece in requests.pieces(of: Self.idsAtOnce) {
            try checkRunning()
            try await carryOut(piece, app: app)
        }
    }

    /// Ends the pushes that wait for those of the devices that are gone. One that is queued later ends when it falls due.
    private func cancelPushes(toDeletedOf devices: [DeviceID], app: String) async throws {
        let places: [QueuePlace] = try await search(in: app) { search in
            let gone: Set<DeviceID> = Set(devices).subtracting(
                try search.reader.devices(devices, app: search.app).map(\.id))
            return gone.isEmpty ? [] : try search.reader.queuePlaces(of: Array(gone), app: search.app)
        }
        for piece in places.pieces(of: Self.idsAtOnce) {
            try checkRunning()
            try await write(for: try id(of: app), rows: piece.count) { try $0.cancelPushes(toDeletedDevicesAt: piece) }
        }
    }

    /// The notifications whose `where` may name the user, or a device that has been hers.
    private func notifications(filteringBy erasure: Erasure, app: String) async throws -> [NotificationID] {
        let names: [String] = [erasure.user.text] + erasure.holdings.map(\.device).sortedOnce.map(\.description)
        return try await search(in: app) { try $0.reader.notifications(filteringBy: names, app: $0.app).sortedOnce }
    }

    private func eraseFromSchedules(_ erasure: Erasure, app: String) async throws {
        let appID: AppID = try id(of: app)
        var before: Int? = .max
        while let end = before {
            try checkRunning()
            let (naming, next): ([ScheduleID], Int?) = try await search(in: app) { [logger] search in
                let records: [ScheduleRecord] = try search.reader.schedules(ids: 0..<end, app: appID, limit: 100)
                return (
                    try records.filter { try erasure.edit($0, in: search.reader, logger: logger) != .unchanged }.map(
                        \.id),
                    records.last?.id.number
                )
            }
            before = next
            guard !naming.isEmpty else { continue }
            try await write(for: appID, rows: 10 * naming.count) { work in
                for var record in try work.storage.lockSchedules(naming, app: appID).get() {
                    switch try erasure.edit(record, in: work.storage, logger: work.logger) {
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
        try await findLogEntries(with: keys, of: erasure, app: app) { entries, informed in
            try await erase(informed, fromRequests: entries.map(\.notification), app: app)
            let naming: [Int] = entries.filter { $0.user != nil || $0.token != nil }.map(\.id)
            guard !naming.isEmpty else { return }
            try await write(for: try id(of: app), rows: naming.count) { try $0.storage.blankLogEntries(naming) }
        }
    }

    /// Passes the matching log entries to `use` in batches, each with a copy of the erasure that knows whose devices they went to.
    private func findLogEntries(
        with keys: LogKeys, of erasure: Erasure, app: String, use: ([LogEntry], Erasure) async throws -> Void
    ) async throws {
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
                try await use(entries, informed)
            }
        }
    }

    private func erase(_ erasure: Erasure, fromRequests ids: [NotificationID], app: String) async throws {
        try await findRequests(naming: erasure, among: ids, app: app) { naming, bytes in
            try await erase(erasure, from: naming, rows: naming.count + bytes / 256, app: app)
        }
    }

    /// It takes several commits if the requests are large. `rows` is the cost of the first.
    private func erase(_ erasure: Erasure, from ids: [NotificationID], rows: Int, app: String) async throws {
        var (rest, rows): ([NotificationID], Int) = (ids, rows)
        while !rest.isEmpty {
            try checkRunning()
            rest = try await write(for: try id(of: app), rows: rows) { [rest] in
                try $0.erase(erasure, from: rest, byteLimit: Self.bytesAtOnce)
            }
            rows = Self.bytesAtOnce / Budget.bytesInRow
        }
    }

    /// When each of these users was last erased. An import needs this, so as not to bring them back.
    func erasureTimes(of users: [Name], app: String) async throws -> [Name: Timestamp] {
        guard !users.isEmpty else { return [:] }
        return try await search(in: app) {
            try $0.reader.erasureTimes(of: users, Pseudonyms(salt: $0.salt), app: $0.app)
        }
    }

    package func history(of user: Name, app: String) async throws -> UserHistory {
        try await search(in: app) { try $0.history(of: user) }
    }

    /// For an export: a notification with her share of its request. Nil if that does not name her.
    package func share(of id: NotificationID, for subject: Erasure, app: String) async throws -> (Notification, JSON)? {
        try await search(in: app) { [logger] search in
            guard let notification = try search.reader.notifications([id], app: search.app).first,
                let request = try search.request(of: id)
            else { return nil }
            let whole: JSON = try request.whole()
            return try subject.following(whole["to"] ?? .null, in: search.reader, logger: logger)
                .asOf(stamp: request.stamp, of: id).share(of: whole).map { (notification, $0) }
        }
    }

    /// For an export: the schedules that name her, each with her share of its request.
    package func shares(of schedules: [Schedule], for subject: Erasure, app: String) async throws -> [(Schedule, JSON)]
    {
        try await search(in: app) { [logger] search in
            try schedules.compactMap { schedule in
                let whole: JSON = schedule.request["notification"] ?? .null
                return try subject.following(whole["to"] ?? .null, in: search.reader, logger: logger)
                    .asOf(stamp: schedule.stamp).share(of: whole)
                    .map { (schedule, schedule.request.replacing("notification", with: $0)) }
            }
        }
    }

    /// For an export: the notifications that may name the user, oldest first. It looks wherever an erasure would.
    package func notifications(naming subject: Erasure, app: String) async throws -> [NotificationID] {
        let (keys, unlogged): (LogKeys, [NotificationID]) = try await search(in: app) {
            (try $0.identify(subject.user).1, try $0.reader.notificationsNotWhollyLogged(app: $0.app))
        }
        var ids: [NotificationID] = try await notifications(filteringBy: subject, app: app)
        try await findRequests(naming: subject, among: unlogged, app: app) { naming, _ in ids += naming }
        try await findLogEntries(with: keys, of: subject, app: app) { entries, informed in
            try await findRequests(naming: informed, among: entries.map(\.notification), app: app) { naming, _ in
                ids += naming
            }
        }
        return ids.sortedOnce
    }

    /// Passes to `use`, in batches, the notifications whose `to` names the user, with the size of their audiences in bytes.
    private func findRequests(
        naming erasure: Erasure, among ids: [NotificationID], app: String,
        use: ([NotificationID], _ bytes: Int) async throws -> Void
    ) async throws {
        let ever: Erasure = erasure.atAnyTime()
        var rest: ArraySlice<NotificationID> = ids.sortedOnce[...]
        while !rest.isEmpty {
            try checkRunning()
            let asked: [NotificationID] = Array(rest.prefix(Self.idsAtOnce))
            let (naming, bytes, lastRead): ([NotificationID], Int, NotificationID?) = try await search(in: app) {
                [logger] search in
                let requests: [StoredRequest] = try search.reader.requests(
                    asked, with: .audience, byteLimit: Self.bytesAtOnce
                ).get()
                let naming: [StoredRequest] = try requests.filter { request in
                    guard request.app == search.app,
                        let audience = Erasure.parse(request.audienceJSON, of: request.notification, logger: logger)
                    else { return false }
                    let erasure: Erasure = try erasure.following(audience, in: search.reader, logger: logger)
                    if erasure.isNamed(in: audience, filter: .null) { return true }
                    // Most requests name nothing that was ever hers, which is much quicker to see.
                    guard ever.isNamed(in: audience, filter: .null) else { return false }
                    let then: Erasure = erasure.asOf(stamp: request.stamp, of: request.notification)
                    return then.isNamed(in: audience, filter: .null)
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
