import Basics
import EventLoop
import JSON
import Model
import Testing

@testable import Engine
@testable import SQLiteStorage
@testable import martlet

/// Every storage passes the same tests.
enum StoreKind: CaseIterable {
    case sqlite, postgres

    /// A server's URL without a database's name. `make test-postgres` sets it.
    static let server = Terminal.variable("MARTLET_TEST_POSTGRES")
    static var allCases: [StoreKind] { server == nil ? [.sqlite] : [.postgres] }
}

/// An engine with the apps `shop` and `other`, and short ways to use it.
@Loop
final class TestEngine {
    static let production = Route(app: "shop", provider: .apns, environment: .production)

    /// `offers` allows two an hour, and `news` is held from 21:00 to 08:00. The clock starts at 08:00.
    static var policy: PeoplePolicy {
        var (offers, news) = (Purpose(name: Name(stored: "offers")), Purpose(name: Name(stored: "news")))
        offers.caps = [Purpose.Cap(count: 2, per: .hours(1))]
        news.quietHours = QuietHours(from: 21 * 60, to: 8 * 60)
        return PeoplePolicy(purposes: [offers, news])
    }

    let clock: ManualClock
    let ownClock: SkewedClock
    let log = CapturedLog()
    let folder: TemporaryFolder
    let location: String
    let schema: TestSchema?
    private(set) var engine: Engine
    private(set) var changes: [Changes] = []
    private let maxQueued: Int
    private let hooks: [Model.Event.Kind: [String]]

    convenience init(_ kind: StoreKind, maxQueued: Int = 1_000_000, hooks: [Model.Event.Kind: [String]] = [:])
        async throws
    {
        let schema = kind == .postgres ? try await TestSchema() : nil
        let clock = ManualClock(now: Timestamp(milliseconds: 1_800_000_000_000))
        try await self.init(at: schema?.url, schema: schema, clock: clock, maxQueued: maxQueued, hooks: hooks)
    }

    /// Another node on the same PostgreSQL database.
    convenience init(joining other: TestEngine, skew: TimeSpan = .zero) async throws {
        try await self.init(
            at: other.location, schema: other.schema, clock: other.clock, maxQueued: other.maxQueued,
            hooks: other.hooks, skew: skew
        )
    }

    /// Without a location, it makes a SQLite file.
    init(
        at location: String?, schema: TestSchema?, clock: ManualClock, maxQueued: Int = 1_000_000,
        hooks: [Model.Event.Kind: [String]] = [:], skew: TimeSpan = .zero
    ) async throws {
        ownClock = SkewedClock(base: clock, skew: skew)
        folder = try TemporaryFolder()
        self.location = location ?? folder.path + "/test.db"
        self.schema = schema
        self.clock = clock
        self.maxQueued = maxQueued
        self.hooks = hooks
        engine = Engine(storage: try await StoreLocation(self.location).open(), clock: ownClock, logger: log.logger)
        try await configure()
    }

    deinit {
        Task { [engine, schema] in
            await engine.close()
            _ = schema
        }
    }

    /// Every claim ends, as in a crash.
    func restart() async throws {
        await engine.close()
        engine = Engine(storage: try await StoreLocation(location).open(), clock: ownClock, logger: log.logger)
        try await configure()
    }

    private func configure() async throws {
        engine.observe { [weak self] in self?.changes.append($0) }
        try await engine.configure(
            ["shop", "other"].map {
                var profile = AppProfile(name: $0, environments: [.apns: Environment.allCases], maxQueued: maxQueued)
                profile.hooks = hooks
                profile.policy = Self.policy
                return profile
            })
    }

    /// `fields` continues the JSON object after the token.
    @discardableResult
    func register(_ number: Int, _ fields: String = "", app: String = "shop", from client: DeviceClient? = nil)
        async throws -> Device
    {
        let registration = try Registration(
            reading: json(#"{"token":"\#(token(number))"\#(fields.isEmpty ? "" : ",")\#(fields)}"#),
            userToken: Name.init(reading:))
        return try await engine.register(registration, by: client, app: app).device
    }

    func register(many numbers: Range<Int>, _ fields: @escaping @Sendable (Int) -> String = { _ in "" }) async throws {
        for task in numbers.map({ number in Task { try await self.register(number, fields(number)) } }) {
            _ = try await task.value
        }
    }

    func patch(_ user: String, _ fields: String, app: String = "shop") async throws {
        let change = try await engine.patch([UserPatch(reading: json(#"{"id":"\#(user)",\#(fields)}"#))], app: app)[0]
        if case .refused(let problem) = change { throw problem }
    }

    func record(of user: String, app: String = "shop") async throws -> PersonRecord? {
        try await engine.user(Name(user), app: app)?.record
    }

    func device(_ number: Int, app: String = "shop") async throws -> Device? {
        try await devices(app: app) { $0.token = DeviceToken(stored: token(number)) }.first
    }

    func devices(app: String = "shop", _ filter: (inout DeviceQuery) -> Void) async throws -> [Device] {
        var query = DeviceQuery()
        filter(&query)
        return try await all(limit: 3) { try await engine.devices(query, page: $0, app: app) }
    }

    @discardableResult
    func send(to audience: String, _ fields: String = #""body":"Hi""#, app: String = "shop") async throws
        -> Notification
    {
        let acceptance = try await engine.accept(
            Submission(reading: json(#"{"to":\#(audience),\#(fields)}"#)), app: app)
        guard case .accepted(let notification) = acceptance else { throw StoreUnavailable("\(acceptance)") }
        return notification
    }

    func notification(_ sent: Notification) async throws -> Notification {
        try #require(await engine.notification(sent.id, app: "shop"))
    }

    func deliveries(app: String = "shop", limit: Int = 700, _ filter: (inout DeliveryQuery) -> Void = { _ in })
        async throws -> [Delivery]
    {
        var query = DeliveryQuery()
        filter(&query)
        return try await all(limit: limit) { try await engine.deliveries(query, page: $0, app: app) }
    }

    func lane(_ kind: Lane.Kind) -> Lane {
        Lane(app: engine.appIDs["shop"] ?? 0, provider: .apns, environment: .production, kind: kind)
    }

    /// Gives what the chore changed.
    @discardableResult
    func run(_ chore: Chore) async throws -> Changes {
        let start = changes.count
        guard await withCheckedContinuation({ done in engine.run(chore) { done.resume(returning: $0) } }) else {
            throw StoreUnavailable("it did not commit")
        }
        // On PostgreSQL, the lease's beats come in between.
        return changes[start...].last { !$0.needsSurvey } ?? Changes()
    }

    @discardableResult
    func run(in tier: Tier, _ plan: (inout DispatchRound) -> Void) async throws -> Changes {
        var round = DispatchRound()
        plan(&round)
        return try await run(.round(Line(lane(.small).app, tier, .rounds), rows: 1) { [round] _ in round })
    }

    func survey() async throws -> Changes { try await run(.survey) }

    func runTimers() async throws {
        for app in engine.appIDs.values.sorted(by: >) { try await run(.timers(app)) }
    }

    /// Reads one batch of each of the shop's fan-outs, and returns whether any would go on at once.
    @discardableResult
    func readFanOuts(limit: Int = 1000) async throws -> Bool {
        var goesOn = false
        for fanOut in try await survey().fanOuts.keys.sorted(by: { $0.flow < $1.flow })
        where fanOut.app == lane(.bulk).app {
            let next = try await run(in: .bulk) { $0.reading = FanOutReading(fanOut, limit: limit) }.fanOuts.values
            goesOn = goesOn || next.contains { $0 <= clock.now }
        }
        return goesOn
    }

    /// Up to `limit` from each flow.
    func claim(_ kind: Lane.Kind = .small, limit: Int = 1000) async throws -> [Push] {
        let queues = try await survey().due.keys.filter { $0.lane == lane(kind) }.sorted { $0.flow < $1.flow }
        return try await run(in: kind.tier) { $0.claims = queues.map { ($0, limit) } }.claimed.values.flatMap(\.self)
    }

    func settle(
        _ pushes: [Push], _ kind: Lane.Kind = .small,
        _ disposition: Settlement.Disposition = .finished(.accepted, in: .production),
        report: Report? = nil, deviceUpdate: Settlement.DeviceUpdate? = nil, hasLeft: Bool = true
    ) async throws {
        let settled = pushes.map {
            var settlement = Settlement($0, disposition, report: report, deviceUpdate: deviceUpdate)
            settlement.hasLeft = hasLeft
            return settlement
        }
        try await run(in: kind.tier) { $0.settlements = settled }
    }

    /// Plays a dispatcher whose provider accepts everything, and returns the tokens sent to.
    @discardableResult
    func drain() async throws -> [String] {
        var sent: [String] = []
        while true {
            let before = sent.count
            try await runTimers()
            let isReading = try await readFanOuts()
            for kind in [Lane.Kind.small, .deferred, .bulk] {
                let pushes = try await claim(kind, limit: 5000)
                if !pushes.isEmpty { try await settle(pushes, kind) }
                sent += pushes.map(\.token.text)
            }
            if sent.count == before, !isReading { return sent }
        }
    }

    /// Runs SQL behind the engine's back.
    func tamper(_ sql: String) async throws {
        guard schema == nil else {
            try await schema?.run(sql)
            return
        }
        try Connection(path: location, isReadOnly: false).execute(sql)
    }

    func all<Item>(limit: Int, _ fetch: (PageRequest) async throws -> Page<Item>) async throws -> [Item] {
        var (items, request): ([Item], PageRequest) = ([], PageRequest(limit: limit))
        repeat {
            let page = try await fetch(request)
            items += page.items
            request.cursor = page.next
        } while request.cursor != nil
        return items
    }
}

extension DeviceClient {
    /// One that may join the topics `news…`, and has all the room that it wants.
    static var client: DeviceClient {
        DeviceClient(allowance: ClientAllowance(topics: [Glob("news*")], room: .max, reserve: 0)) { _ in }
    }
}

extension Engine {
    func write<Value: Sendable>(_ step: @escaping @Sendable (UnitOfWork) throws -> Value) async throws -> Value {
        try await write(for: Line.gateway, step)
    }
}

extension Meter {
    /// For the app `shop`.
    static var ample: Meter {
        Meter(Grant(line: Line(1, .bulk, .other), budget: Budget(rows: 100_000, bytes: 1 << 30)))
    }
}
