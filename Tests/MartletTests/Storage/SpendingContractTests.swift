import Basics
import EventLoop
import Model
import Testing

@testable import Engine

/// A cap, a badge and a collapse mark are spent by leaving. `offers` allows two an hour.
@Loop
struct SpendingContractTests {
    private let her = #"{"users":["u"]}"#

    private func start(_ kind: StoreKind, devices: Int = 1) async throws -> TestEngine {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<devices) { _ in #""user":"u""# }
        return test
    }

    private func release(_ pushes: [Push], on test: TestEngine) async throws {
        try await test.settle(pushes, .small, .waits(in: .production, .small, until: nil), hasLeft: false)
    }

    @Test(arguments: StoreKind.allCases, [0, 1])
    func itIsGivenBackOnlyIfNoneOfHerPushesLeaves(kind: StoreKind, leaving: Int) async throws {
        let test = try await start(kind, devices: 2)
        let sent = try await test.send(to: her, PeopleWitness.fields)
        let pushes = try await test.claim()
        _ = try await test.engine.cancel(sent.id, app: "shop")
        try await release(Array(pushes.dropFirst(leaving)), on: test)
        try await test.settle(Array(pushes.prefix(leaving)))
        #expect(try await test.record(of: "u")?.badge == leaving)
        for _ in 0..<2 { try await test.send(to: her, PeopleWitness.fields) }
        #expect(try await test.drain().count == 2 * (2 - leaving))
    }

    @Test(arguments: StoreKind.allCases, [true, false])
    func aPushWaitsToSeeWhetherTheCapIsReallySpent(kind: StoreKind, isSpent: Bool) async throws {
        let test = try await start(kind)
        let first = try await test.send(to: her, PeopleWitness.fields)
        try await test.send(to: her, PeopleWitness.fields)
        let claimed = try await test.claim()
        let third = try await test.send(to: her, PeopleWitness.fields)
        #expect(try await test.claim().isEmpty)
        #expect(try await test.notification(third).counts.queued == 1)
        try await test.settle(claimed.filter { $0.notification != first.id })
        try await test.settle(
            claimed.filter { $0.notification == first.id }, .small, .finished(.failed, in: .production),
            hasLeft: isSpent)
        test.clock.advance(by: .seconds(1))
        #expect(try await test.drain().count == (isSpent ? 0 : 1))
        #expect(try await test.notification(third).counts.skipped == (isSpent ? 1 : 0))
    }

    @Test(arguments: StoreKind.allCases)
    func whatMayHaveLeftBeforeACrashStaysSpent(kind: StoreKind) async throws {
        let test = try await start(kind)
        let sent = try await test.send(to: her, PeopleWitness.fields)
        _ = try await test.claim()
        try await test.restart()
        _ = try await test.survey()
        let again = try await test.claim()
        _ = try await test.engine.cancel(sent.id, app: "shop")
        try await release(again, on: test)
        #expect(try await (again.count, test.record(of: "u")?.badge) == (1, 1))
    }

    @Test(arguments: StoreKind.allCases)
    func aBadgeThatHasBeenSetMeanwhileIsLeftAlone(kind: StoreKind) async throws {
        let test = try await start(kind)
        try await test.send(to: her, PeopleWitness.fields)
        let pushes = try await test.claim()
        try await test.patch("u", #""badge":3"#)
        try await release(pushes, on: test)
        #expect(try await test.record(of: "u")?.badge == 3)
        #expect(try await test.claim().map(\.message.content.badge) == [4])
    }

    @Test(arguments: StoreKind.allCases)
    func givingBackDoesNotBringAnErasedUserBack(kind: StoreKind) async throws {
        let test = try await start(kind)
        try await test.send(to: her, PeopleWitness.fields)
        let pushes = try await test.claim()
        try await test.engine.write { try $0.storage.forget([.user(Name(stored: "u"))], app: 1) }
        try await release(pushes, on: test)
        #expect(try await test.engine.write { try $0.storage.takeLedgers(after: 0, limit: 9).get().count } == 0)
    }

    @Test(arguments: StoreKind.allCases)
    func anOlderPushLeavesWhenTheNewerDoesNot(kind: StoreKind) async throws {
        let test = try await start(kind)
        let older = try await test.send(to: her, #""body":"Old","collapse_id":"c""#)
        try await test.settle(
            try await test.claim(), .small, .waits(in: .production, .small, until: test.clock.now + .seconds(1)))
        try await test.send(to: her, #""body":"New","collapse_id":"c""#)
        try await test.settle(try await test.claim(), .small, .finished(.failed, in: .production), hasLeft: false)
        test.clock.advance(by: .seconds(1))
        #expect(try await test.claim().map(\.notification) == [older.id])
    }

    @Test(arguments: StoreKind.allCases, [true, false])
    func ofTwoWaitingPushesTheNewerGetsTheCap(kind: StoreKind, isNewerCancelled: Bool) async throws {
        let test = try await start(kind)
        try await test.send(to: her, PeopleWitness.fields)
        try await test.drain()
        let older = try await test.send(to: her, PeopleWitness.fields + #","collapse_id":"c""#)
        let newer = try await test.send(to: her, PeopleWitness.fields + #","collapse_id":"c""#)
        #expect(try await test.claim(limit: 1).isEmpty)
        if isNewerCancelled { _ = try await test.engine.cancel(newer.id, app: "shop") }
        for _ in 0..<2 {
            try await test.drain()
            test.clock.advance(by: .seconds(1))
        }
        #expect(try await test.notification(older).counts.accepted == (isNewerCancelled ? 1 : 0))
        #expect(try await test.notification(newer).counts.accepted == (isNewerCancelled ? 0 : 1))
        #expect(try await test.record(of: "u")?.badge == 2)
    }
}
