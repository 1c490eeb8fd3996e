import Basics
import Engine
import EventLoop
import Model
import Testing

/// Nothing that was acknowledged ends in silence, or arrives after what replaced it.
@Loop
struct PromiseContractTests {
    private let first = #"{"tokens":["\#(token(1))"]}"#
    private let collapsing = #""body":"Hi","collapse_id":"score""#

    @Test(arguments: StoreKind.allCases, [true, false])
    func aRetryIsSupersededAcrossARestart(kind: StoreKind, isRegistered: Bool) async throws {
        let test = try await TestEngine(kind)
        if isRegistered { try await test.register(1) }
        let stale = try await test.send(to: #"{"tokens":\#(list([1, 2].map(token)))}"#, collapsing)
        try await test.settle(
            test.claim(), .small, .waits(in: .production, .small, until: test.clock.now + .seconds(5)))
        try await test.send(to: first, collapsing)
        #expect(try await test.drain() == [token(1)])
        try await test.restart()
        test.clock.advance(by: .seconds(5))
        #expect(try await test.drain() == [token(2)])
        #expect(try await test.deliveries { $0.reason = "Superseded" }.map(\.notification) == [stale.id])
    }

    @Test(arguments: StoreKind.allCases)
    func whatIsDueLaterIsNotSupersededByWhatWasAcceptedLater(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.send(to: first, collapsing + #","delay":60"#)
        try await test.send(to: first, collapsing)
        #expect(try await test.drain() == [token(1)])
        test.clock.advance(by: .seconds(60))
        #expect(try await test.drain() == [token(1)])
    }

    @Test(arguments: StoreKind.allCases)
    func aZoneThatHasLeftTheSystemKeepsItsOffset(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.send(to: first, #""body":"Hi","local_time":"2027-03-01T09:00","time_zone":"Asia/Tokyo""#)
        let gone = #"{"body":"Hi","local_time":"2027-03-01T09:00","time_zone":"Asia/Gone"}"#
        try await test.tamper("UPDATE requests SET message = '\(gone)'")
        try await test.restart()
        test.clock.advance(by: time("2027-02-28T23:59:59Z") - test.clock.now)
        #expect(try await test.drain() == [])
        test.clock.advance(by: .seconds(1))
        #expect(try await test.drain() == [token(1)])
    }

    @Test(arguments: StoreKind.allCases, [("message", 150, 1000), ("audience", 1, 0)])
    func aDamagedRequestFailsInTheLog(kind: StoreKind, damage: (column: String, entries: Int, coverage: Int))
        async throws
    {
        let test = try await TestEngine(kind)
        let sent = try await test.send(to: #"{"tokens":\#(list((0..<150).map(token)))}"#, #""body":"secret","delay":1"#)
        try await test.tamper("UPDATE requests SET \(damage.column) = 'secret'")
        try await test.restart()
        test.clock.advance(by: .seconds(1))
        #expect(try await test.drain() == [])
        #expect(try await test.deliveries { $0.reason = "Unreadable" }.count == damage.entries)
        #expect(try await test.notification(sent).coverage == damage.coverage)
        #expect(test.log.text.contains("cannot read a stored request"))
        #expect(!test.log.text.contains("secret"))
    }

    @Test(arguments: StoreKind.allCases)
    func anErasureSaysWhichDamagedRequestItCouldNotSearch(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(1, #""user":"zoë""#)
        let sent = try await test.send(to: #"{"users":["zoë"]}"#, #""body":"Hi","delay":60"#)
        try await test.tamper("UPDATE requests SET audience = 'secret'")
        try await test.engine.erase(user: Name(stored: "zoë"), app: "shop")
        #expect(try await test.device(1) == nil)
        #expect(test.log.text.contains("not JSON id=\(sent.id)"))
        #expect(!test.log.text.contains("secret"))
    }

    @Test(arguments: StoreKind.allCases)
    func aReadThatFailsIsLoggedWithItsCause(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.tamper("DROP TABLE channels")
        await #expect(throws: StoreUnavailable.self) {
            try await test.engine.channels(page: PageRequest(), app: "shop")
        }
        #expect(test.log.text.contains("cannot read from the database"))
        #expect(test.log.text.contains("channels"))
    }

    @Test(arguments: StoreKind.allCases)
    func anAudienceThatIsUnreadAtItsDeadlineIsLoggedAsExpired(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<400)
        let sent = try await test.send(to: #"{"all":true}"#, #""body":"Hi","ttl":60"#)
        try await test.readFanOuts(limit: 100)
        #expect(try await test.notification(sent).coverage == 250)
        test.clock.advance(by: .seconds(60))
        for _ in 0..<2 { try await test.runTimers() }
        #expect(try await test.notification(sent).counts.expired == 400)
        #expect(try await test.notification(sent).coverage == 1000)
    }

    @Test(arguments: StoreKind.allCases)
    func aWriteThatTheDatabaseRefusesFailsAlone(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.tamper("CREATE UNIQUE INDEX one_of_each_label ON notifications (label)")
        try await test.send(to: first, #""body":"Hi","label":"5""#)
        let sends = (0..<8).map { number in
            Task { try await test.send(to: first, #""body":"Hi","label":"\#(number)""#) }
        }
        var refused: [Int] = []
        for (number, send) in sends.enumerated() where await (try? send.value) == nil { refused.append(number) }
        #expect(refused == [5])
        #expect(try await test.drain().count == 8)
    }

    @Test(arguments: StoreKind.allCases)
    func anEntryDatedAheadDoesNotStopRetention(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        for offset in [TimeSpan.days(900), .days(-900)] {
            test.clock.setWallClock(by: offset)
            try await test.send(to: #"{"users":["nobody"]}"#)
        }
        try await test.engine.removeExpired(before: test.clock.now + .seconds(1))
        #expect(try await test.deliveries().map(\.finishedAt) == [test.clock.now + .days(900)])
    }
}
