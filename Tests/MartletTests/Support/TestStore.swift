import Basics
import Engine
import EventLoop
import JSON
import Model
import SQLStore
import Testing

/// Every store passes the same tests.
enum StoreKind: CaseIterable {
    case sqlite, postgres

    /// A server's URL without a database's name. `make test-postgres` sets it.
    static let server = Terminal.variable("MARTLET_TEST_POSTGRES")
    static var allCases: [StoreKind] { server == nil ? [.sqlite] : [.postgres] }
}

/// A store with the apps `shop` and `other`, and short ways to use it.
@Loop
final class TestStore {
    static let production = Route(app: "shop", provider: .apns, environment: .production)

    let clock = ManualClock(now: Timestamp(milliseconds: 1_800_000_000_000))
    let folder: TemporaryFolder
    let location: String
    let schema: TestSchema?
    private(set) var store: any Store
    private(set) var changes: [Changes] = []
    private let maxQueued: Int
    private let hooks: [Model.Event.Kind: [String]]

    init(_ kind: StoreKind, maxQueued: Int = 1_000_000, hooks: [Model.Event.Kind: [String]] = [:]) async throws {
        folder = try TemporaryFolder()
        self.maxQueued = maxQueued
        self.hooks = hooks
        schema = kind == .postgres ? try await TestSchema() : nil
        location = schema?.url ?? folder.path + "/test.db"
        store = try await SQLStore.open(StoreLocation(location), clock: clock, logger: quietLogger)
        try await configure()
    }

    deinit {
        Task { [store, schema] in
            await store.close()
            _ = schema
        }
    }

    /// Every claim ends, as in a crash.
    func restart() async throws {
        await store.close()
        store = try await SQLStore.open(StoreLocation(location), clock: clock, logger: quietLogger)
        try await configure()
    }

    private func configure() async throws {
        store.observe { [weak self] in self?.changes.append($0) }
        try await store.configure(
            ["shop", "other"].map {
                var profile = AppProfile(name: $0, environments: [.apns: Environment.allCases], maxQueued: maxQueued)
                profile.hooks = hooks
                return profile
            })
    }

    /// `fields` continues the JSON object after the token.
    @discardableResult
    func register(_ number: Int, _ fields: String = "", app: String = "shop", from source: Interests.Source = .backend)
        async throws -> Device
    {
        var registration = try Registration(
            reading: json(#"{"token":"\#(token(number))"\#(fields.isEmpty ? "" : ",")\#(fields)}"#),
            userToken: Name.init(reading:))
        registration.source = source
        return try await store.register(registration, app: app, now: clock.now).device
    }

    func register(many numbers: Range<Int>, _ fields: @escaping @Sendable (Int) -> String = { _ in "" }) async throws {
        for task in numbers.map({ number in Task { try await self.register(number, fields(number)) } }) {
            _ = try await task.value
        }
    }

    func device(_ number: Int, app: String = "shop") async throws -> Device? {
        try await devices(app: app) { $0.token = DeviceToken(stored: token(number)) }.first
    }

    func devices(app: String = "shop", _ filter: (inout DeviceQuery) -> Void) async throws -> [Device] {
        var query = DeviceQuery()
        filter(&query)
        return try await all(limit: 3) { try await store.devices(query, page: $0, app: app) }
    }

    @discardableResult
    func send(to audience: String, _ fields: String = #""body":"Hi""#, app: String = "shop") async throws
        -> Notification
    {
        let acceptance = try await store.accept(
            Submission(reading: json(#"{"to":\#(audience),\#(fields)}"#)), app: app, now: clock.now)
        guard case .accepted(let notification) = acceptance else { throw StoreUnavailable("\(acceptance)") }
        return notification
    }

    func notification(_ sent: Notification) async throws -> Notification {
        try #require(await store.notification(sent.id, app: "shop"))
    }

    func deliveries(app: String = "shop", limit: Int = 700, _ filter: (inout DeliveryQuery) -> Void = { _ in })
        async throws -> [Delivery]
    {
        var query = DeliveryQuery()
        filter(&query)
        return try await all(limit: limit) { try await store.deliveries(query, page: $0, app: app) }
    }

    @discardableResult
    func take(_ plan: (inout Turn) -> Void) async throws -> [Claimed] {
        var turn = Turn(now: clock.now)
        plan(&turn)
        return try await store.take(turn)
    }

    func claim(_ kind: Lane.Kind = .small, limit: Int = 1000) async throws -> [Push] {
        try await take { $0.claims = [(Lane(Self.production, kind), limit)] }[0].pushes
    }

    func settle(
        _ pushes: [Push], _ kind: Lane.Kind = .small,
        _ disposition: Settlement.Disposition = .finished(.accepted, in: .production),
        report: Report? = nil, deviceUpdate: Settlement.DeviceUpdate? = nil
    ) async throws {
        try await take {
            $0.settlements = [
                (
                    Lane(Self.production, kind),
                    pushes.map { Settlement($0, disposition, report: report, deviceUpdate: deviceUpdate) }
                )
            ]
        }
    }

    /// Plays a dispatcher whose provider accepts everything, and returns the tokens sent to.
    @discardableResult
    func drain() async throws -> [String] {
        var sent: [String] = []
        while true {
            let before = sent.count
            try await take { ($0.expansions, $0.doesChores) = (["shop"], true) }
            let isExpanding = changes.last?.expanding.contains("shop") == true
            for kind in [Lane.Kind.small, .bulk] {
                let pushes = try await claim(kind, limit: 5000)
                try await settle(pushes, kind)
                sent += pushes.map(\.token.text)
            }
            if sent.count == before, !isExpanding { return sent }
        }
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
