import Basics
import Engine
import EventLoop
import Model
import Testing

@testable import SQLStore

/// What only several nodes can show.
@Loop
@Suite(.enabled(if: StoreKind.server != nil))
struct PostgresTests {
    private func join(_ url: String, clock: any Clock) async throws -> SQLStore {
        let store = try await SQLStore.open(.postgres(url: url), clock: clock, logger: quietLogger)
        try await store.configure([
            AppProfile(name: "shop", environments: [.apns: Environment.allCases], maxQueued: 1_000_000)
        ])
        return store
    }

    private func claim(from store: SQLStore, now: Timestamp) async throws -> [Push] {
        var turn = Turn(now: now)
        turn.claims = [(Lane(TestStore.production, .small), 100)]
        return try await store.take(turn)[0].pushes
    }

    @Test func aLateOutcomeOfANodeTakenForDeadIsNotLogged() async throws {
        let test = try await TestStore(.postgres)
        let other = try await join(test.location, clock: test.clock)
        let sent = try await test.send(to: #"{"tokens":\#(list([token(1)]))}"#)
        let stale = try await test.claim()
        #expect(try await claim(from: other, now: test.clock.now).isEmpty)

        try await test.schema?.run("UPDATE queue SET owner = NULL")
        let fresh = try await claim(from: other, now: test.clock.now)
        try await test.settle(stale, .small, .finished(.failed, in: .production))
        #expect(try await test.deliveries().isEmpty && fresh.map(\.reference) == stale.map(\.reference))
        var turn = Turn(now: test.clock.now)
        turn.settlements = [
            (Lane(TestStore.production, .small), fresh.map { Settlement($0, .finished(.accepted, in: .production)) })
        ]
        _ = try await other.take(turn)
        #expect(try await test.notification(sent).counts.accepted == 1)
        await other.close()
    }

    #if Postgres
        @Test func aFrozenNodeLosesItsTransactionWithItsLease() async throws {
            let test = try await TestStore(.postgres)
            let (url, node) = (test.location, Int.random(in: 1 ... .max))
            let outcome = try await Worker(name: "frozen").run { () -> (before: Bool, after: Bool) in
                let (frozen, other) = (Database(PostgresDriver(url: url, node: node)), Lookout(url: url, node: 0))
                defer { for database in [frozen, other.database] { database.close() } }
                func survives(aLeaseUntil end: String) throws -> Bool {
                    try frozen.execute("SET idle_in_transaction_session_timeout = 0; BEGIN")
                    try other.database.execute(
                        "DELETE FROM nodes WHERE id = \(node); INSERT INTO nodes VALUES (\(node), \(end))")
                    _ = try Lookout(url: url, node: 0).next()
                    return (try? frozen.execute("COMMIT")) != nil
                }
                return (try survives(aLeaseUntil: "now() + interval '1 hour'"), try survives(aLeaseUntil: "now()"))
            }
            #expect(outcome.before && !outcome.after)
        }
    #endif

    @Test func theRateAndACancellationHoldAcrossNodes() async throws {
        let test = try await TestStore(.postgres)
        let (other, heard) = (try await join(test.location, clock: test.clock), Signal())
        let sent = try await test.send(to: #"{"tokens":\#(list((0..<50).map(token)))}"#, #""body":"Hi","rate":1"#)
        other.observe { if $0.withdrawals.notifications.contains(sent.id) { heard.raise() } }
        #expect(try await test.claim(limit: 5).count + claim(from: other, now: test.clock.now).count == 1)
        let timer = SystemClock().after(.seconds(60)) {
            Issue.record("the other node never heard")
            heard.raise()
        }
        _ = try await test.store.cancel(sent.id, app: "shop", now: test.clock.now)
        await heard.wait()
        timer.cancel()
        await other.close()
    }

    @Test func aCopyGoesOnWhereTheFileLeftOff() async throws {
        let (test, schema) = (try await TestStore(.sqlite), try await TestSchema())
        let device = try await test.register(1, #""user":"zoë","topics":["a"]"#)
        try await test.send(to: #"{"all":true}"#)
        try await test.drain()
        try await test.send(to: #"{"topics":["a"]}"#)
        let (log, waiting) = (try await test.deliveries(), try await test.claim())
        #expect(
            try await Program.run("copy-database", "--from", test.location, "--to", schema.url).output.contains(
                "another martlet"))
        await test.store.close()
        for status: Int32 in [0, 1] {
            #expect(
                try await Program.run("copy-database", "--from", test.location, "--to", schema.url).status == status)
        }

        let copy = try await join(schema.url, clock: test.clock)
        #expect(try await copy.device(device.id, app: "shop") == device)
        #expect(try await copy.deliveries(DeliveryQuery(), page: PageRequest(), app: "shop").items == log)
        #expect(try await copy.backlog(app: "shop", now: test.clock.now).count == 1)
        #expect(try await claim(from: copy, now: test.clock.now).map(\.reference) == waiting.map(\.reference))
        #expect(
            try await copy.register(
                Registration(token: DeviceToken(stored: token(2))), app: "shop", now: test.clock.now
            ).device.id.number > device.id.number + 1 << 24)
        await copy.close()
    }
}
