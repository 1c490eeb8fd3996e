import Basics
import Engine
import EventLoop
import JSON
import Model

/// The store in SQLite or PostgreSQL: one writer that commits in groups, and readers beside it, all off the loop.
/// Both databases get the same logic and nearly the same SQL. What differs is behind `Driver` and `Coordinator`.
@Loop
package final class SQLStore: Store {
    let commits: GroupCommit
    var afterClosing: (@Loop () -> Void)?
    private(set) var apps: [String: StoredApp] = [:]
    private let readers: ReaderPool

    init(writer: Writer, readers: [Reader], clock: any Clock, logger: Logger) {
        commits = GroupCommit(writer: writer, clock: clock, logger: logger)
        self.readers = ReaderPool(readers)
    }

    package var isWritable: Bool { commits.failure == nil }

    package func configure(_ profiles: [AppProfile]) async throws {
        apps = try await commits.write { try $0.configure(profiles) }
    }

    package func prune(before cutoff: Timestamp, now: Timestamp) async throws -> Bool {
        try await commits.write { try $0.prune(before: cutoff, now: now) }
    }

    package func close() async {
        // The writer goes last, since the last connection folds the write-ahead log into the file.
        await readers.close()
        await commits.close()
        afterClosing.take()?()
    }

    private func stored(_ app: String) throws(StoreUnavailable) -> StoredApp {
        guard let stored = apps[app] else { throw StoreUnavailable("the app is not configured") }
        return stored
    }

    private func write<Value: Sendable>(_ app: String, _ work: @escaping @Sendable (Writer, StoredApp) throws -> Value)
        async throws -> Value
    {
        let app = try stored(app)
        return try await commits.write { try work($0, app) }
    }

    private func read<Value: Sendable>(_ app: String, _ query: @escaping @Sendable (Reader, Int) throws -> Value)
        async throws -> Value
    {
        let app = try stored(app).id
        return try await readers.read { try query($0, app) }
    }
}

extension SQLStore: DeviceStore {
    package func register(_ registration: Registration, app: String, now: Timestamp) async throws -> (
        device: Device, isNew: Bool
    ) {
        let app = try stored(app)
        return try await commits.write(
            anticipate: { try $0.database.deviceID(token: registration.token, app: app.id).anticipate() },
            { try $0.register(registration, app: app, now: now) }
        ).get()
    }

    package func patch(_ id: DeviceID, with patch: DevicePatch, app: String, now: Timestamp) async throws -> Device? {
        try await write(app) { try $0.patch(id, with: patch, app: $1, now: now) }.get()
    }

    package func delete(_ id: DeviceID, app: String, now: Timestamp) async throws -> Bool {
        try await write(app) { try $0.delete(id, app: $1, now: now) }
    }

    package func signOut(_ selection: DeviceSelection, app: String, now: Timestamp) async throws {
        try await write(app) { try $0.signOut(selection, app: $1, now: now) }
    }

    package func unregister(_ selection: DeviceSelection, app: String, now: Timestamp) async throws {
        try await write(app) { try $0.unregister(selection, app: $1, now: now) }
    }

    package func erase(user: Name, app: String, now: Timestamp) async throws {
        let erasure = try await read(app) { try $0.erasure(of: user, app: $1) }
        try await write(app) { try $0.deleteDevices(of: erasure, app: $1, now: now) }
        // In the order in which a trace can move, so that none slips behind the search.
        let searches: [@Sendable (Reader, Cursor, Int) throws -> Reader.Traces] = [
            { try $0.tracesInRequests(of: erasure, from: $1, app: $2) },
            { try $0.tracesInQueue(of: erasure, from: $1, app: $2) },
            { try $0.tracesInLog(of: erasure, from: $1, app: $2) },
        ]
        for search in searches {
            var next: Cursor? = Cursor(0)
            while let start = next {
                let traces = try await read(app) { try search($0, start, $1) }
                try await write(app) { try $0.erase(erasure, at: traces, app: $1, now: now) }
                next = traces.next
            }
        }
        try await write(app) { try $0.blankBindings(of: erasure, app: $1) }
    }

    package func add(_ devices: [ImportedDevice], to progress: ImportProgress, app: String, now: Timestamp) async throws
        -> ImportProgress
    {
        let app = try stored(app)
        return try await commits.write(
            anticipate: {
                for device in devices { try $0.database.deviceID(token: device.fields.token, app: app.id).anticipate() }
            }, { try $0.add(devices, to: progress, app: app, now: now) })
    }

    package func restore(reason: String?, retiredSince: Timestamp?, app: String) async throws -> Int {
        var (total, next): (Int, Int?) = (0, 0)
        while let after = next {
            let stretch = try await write(app) {
                try $0.restore(reason: reason, since: retiredSince, after: after, app: $1)
            }
            (total, next) = (total + stretch.count, stretch.next)
        }
        return total
    }

    package func device(_ id: DeviceID, app: String) async throws -> Device? {
        try await read(app) { try $0.database.device(id, app: $1)?.device }
    }

    package func devices(_ query: DeviceQuery, page: PageRequest, app: String) async throws -> Page<Device> {
        try await read(app) { try $0.devices(query, page: page, app: $1) }
    }
}

extension SQLStore: NotificationStore {
    package func accept(_ submission: Submission, app: String, now: Timestamp) async throws -> Acceptance {
        let app = try stored(app)
        return try await commits.write(
            isExclusive: false, anticipate: { try $0.anticipate(submission, app: app, now: now) },
            { try $0.accept(submission, app: app, now: now) })
    }

    package func accept(batch: [Submission], app: String, now: Timestamp) async throws -> [Acceptance] {
        let app = try stored(app)
        return try await commits.write(
            isExclusive: false,
            anticipate: { for submission in batch { try $0.anticipate(submission, app: app, now: now) } },
            { writer in try batch.map { try writer.accept($0, app: app, now: now) } })
    }

    package func replay(_ idempotency: Idempotency, app: String, now: Timestamp) async throws -> Acceptance? {
        try await write(app) { try $0.replay(idempotency, app: $1, now: now) }
    }

    package func cancel(_ id: NotificationID, app: String, now: Timestamp) async throws -> Notification? {
        try await write(app) { try $0.cancel(id, app: $1, now: now) }
    }

    package func record(_ receipt: Receipt, app: String, now: Timestamp) async throws {
        try await write(app) { try $0.record(receipt, app: $1, now: now) }
    }

    package func countRecipients(of submission: Submission, app: String, now: Timestamp) async throws -> Counts {
        var tally = Reader.DryRun()
        while tally.position != nil {
            tally = try await read(app) { [tally] in try $0.extend(tally, for: submission, app: $1, now: now) }
        }
        return tally.counts
    }

    package func notification(_ id: NotificationID, app: String) async throws -> Notification? {
        try await read(app) { try $0.notification(id, app: $1) }
    }

    package func request(of id: NotificationID, app: String) async throws -> JSON? {
        try await read(app) { try $0.request(of: id, app: $1) }
    }

    package func notifications(_ query: NotificationQuery, page: PageRequest, app: String) async throws -> Page<
        Notification
    > {
        try await read(app) { try $0.notifications(query, page: page, app: $1) }
    }

    package func deliveries(_ query: DeliveryQuery, page: PageRequest, app: String) async throws -> Page<Delivery> {
        try await read(app) { try $0.deliveries(query, page: page, app: $1) }
    }

    package func tallies(in span: Range<Timestamp>, step: TimeSpan, app: String) async throws -> [Tally] {
        try await read(app) { try $0.tallies(in: span, step: step, app: $1) }
    }

    package func backlog(app: String, now: Timestamp) async throws -> Backlog {
        let app = try stored(app).id
        return try await commits.read { try $0.coordinator.backlog(app: app, now: now) }
    }
}

extension SQLStore: ScheduleStore {
    package func add(_ recurrence: Recurrence, app: String, now: Timestamp) async throws -> Schedule {
        try await write(app) { try $0.add(recurrence, app: $1, now: now) }
    }

    package func delete(_ id: ScheduleID, app: String) async throws -> Bool {
        try await write(app) { try $0.delete(id, app: $1) }
    }

    package func schedule(_ id: ScheduleID, app: String) async throws -> Schedule? {
        try await read(app) { try $0.schedule(id, app: $1) }
    }

    package func schedules(page: PageRequest, app: String) async throws -> Page<Schedule> {
        try await read(app) { try $0.schedules(page: page, app: $1) }
    }
}

extension SQLStore: ChannelStore {
    package func add(_ channel: BroadcastChannel, app: String) async throws {
        try await write(app) { try $0.database.save(channel, app: $1.id) }
    }

    package func delete(_ id: ChannelID, app: String) async throws {
        try await write(app) { try $0.database.delete(id, app: $1.id) }
    }

    package func channel(_ id: ChannelID, app: String) async throws -> BroadcastChannel? {
        try await read(app) { try $0.database.channel(id, app: $1) }
    }

    package func channels(page: PageRequest, app: String) async throws -> Page<BroadcastChannel> {
        try await read(app) { try $0.database.channels(page: page, app: $1) }
    }
}

extension SQLStore: OutboxStore {
    package func announce(_ health: Health, now: Timestamp) async throws {
        try await write(health.route.app) {
            try $0.announce(.appHealth, about: nil, health: JSONWriter.object(health.write), app: $1.id, now: now)
        }
    }

    package func take(_ turn: OutboxTurn, app: String, now: Timestamp) async throws -> (
        events: [Event], nextDue: Timestamp?
    ) {
        try await write(app) { try $0.take(turn, app: $1, now: now) }
    }

    package func waitingEvents(app: String) async throws -> [String: Int] {
        try await read(app) { reader, app in
            let query: StaticString = "SELECT hook, count(*) FROM events WHERE app = ? GROUP BY hook"
            let counts = try reader.database.sql(query).bind(app).all { ($0.text() ?? "", $0.int()) }
            return Dictionary(counts, uniquingKeysWith: +)
        }
    }
}

extension SQLStore: WorkStore {
    package func take(_ turn: Turn) async throws -> [Claimed] {
        let hasBulk =
            turn.settlements.contains(where: \.lane.kind.isBulk) || turn.claims.contains(where: \.lane.kind.isBulk)
        return try await commits.write(isExclusive: hasBulk || turn.doesChores || !turn.expansions.isEmpty) {
            try $0.take(turn)
        }
    }
    package func observe(_ observer: @escaping @Loop (Changes) -> Void) { commits.observers.append(observer) }
}
