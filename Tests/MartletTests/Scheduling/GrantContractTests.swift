import Basics
import EventLoop
import Model
import Testing

@testable import Engine

/// What the steps do when their grants run out.
@Loop
struct GrantContractTests {
    @Test(arguments: StoreKind.allCases)
    func sendsThatCostMoreThanTheyStatedYieldAndKeepTheirOrder(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<100) { _ in #""topics":["news"]"# }
        let before = test.changes.count
        let sends = (0..<60).map { _ in Task { try await test.send(to: #"{"topics":["news"]}"#) } }
        var accepted: [Notification] = []
        for send in sends { accepted.append(try await send.value) }
        #expect(accepted.allSatisfy { $0.counts.queued == 100 } && accepted.map(\.id) == accepted.map(\.id).sortedOnce)
        #expect(test.changes[before...].count { !$0.due.isEmpty } >= 3)
    }

    @Test(arguments: StoreKind.allCases)
    func aClaimLoadsOnlyAsManyLargeRequestsAsItsGrantAllows(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let topics = list((0..<1000).map { "\($0)" + String(repeating: "x", count: 240) })
        for number in 0..<30 {
            try await test.send(
                to: #"{"tokens":["\#(token(number))"]}"#, #""body":"Hi","where":{"not":{"topics":\#(topics)}}"#)
        }
        try await test.restart()
        let first = try await test.claim()
        #expect((1...9).contains(first.count))
        try await test.settle(first)
        #expect(try await first.map(\.token.text) + test.drain() == (0..<30).map(token))
    }

    @Test(arguments: StoreKind.allCases)
    func aPushIsWithdrawnWhenItsReplacementIsClaimedWithItInAnotherLane(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let fields = #""body":"Hi","collapse_id":"score""#
        let older = try await test.send(to: #"{"tokens":\#(list((0..<101).map(token)))}"#, fields)
        while try await test.readFanOuts() {}
        try await test.send(to: #"{"tokens":["\#(token(0))"]}"#, fields)
        let queues = [
            QueueID(lane: test.lane(.bulk), flow: .request(older.id.number)),
            QueueID(lane: test.lane(.small), flow: .shared),
        ]
        let changes = try await test.run(in: .bulk) { $0.claims = queues.map { ($0, 1) } }
        #expect(changes.claimed[test.lane(.bulk)]?.map(changes.withdrawals.affects) == [true])
    }

    @Test(arguments: StoreKind.allCases)
    func anAppsTimersAreItsOwn(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let to = #"{"tokens":["\#(token(1))"]}"#
        let others = try await test.send(to: to, #""body":"Hi","delay":1"#, app: "other")
        let own = try await test.send(to: to, #""body":"Hi","delay":2"#)
        test.clock.advance(by: .seconds(2))
        try await test.run(.timers(test.lane(.small).app))
        #expect(try await test.notification(own).status == .sending)
        #expect(try await test.engine.notification(others.id, app: "other")?.status == .scheduled)
    }

    @Test(arguments: StoreKind.allCases, [false, true])
    func manySmallNotificationsLeaveRoomForASingleSend(kind: StoreKind, areScheduled: Bool) async throws {
        let test = try await TestEngine(kind, maxQueued: 320)
        let request = #"{"to":{"tokens":["\#(token(1))"]},"body":"Hi"\#(areScheduled ? #","delay":1"# : "")}"#
        let answers = try await test.engine.accept(
            batch: (0..<400).map { _ in try Submission(reading: json(request)) }, app: "shop")
        test.clock.advance(by: .seconds(1))
        try await test.runTimers()
        let accepted = answers.count { if case .accepted = $0 { true } else { false } }
        #expect(accepted == (areScheduled ? 400 : 300))
        try await test.send(to: #"{"tokens":["\#(token(2))"]}"#)
        #expect(try await test.drain().count == accepted + 1)
    }
}
