import Basics
import EventLoop
import Model
import Testing

@testable import Engine

/// Downtime, and clocks that jump. The clock starts at 08:00 UTC on 2027-01-15.
@Loop
struct TimeContractTests {
    private let her = #"{"users":["u0"]}"#

    private func start(_ kind: StoreKind, devices: Int = 1) async throws -> TestEngine {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<devices) { #""user":"u\#($0)""# }
        return test
    }

    private func schedule(_ rule: String, _ fields: String = "", on test: TestEngine) async throws {
        let request = #"{\#(rule),"notification":{"to":\#(her),"body":"Hi"\#(fields)}}"#
        _ = try await test.engine.add(Recurrence(reading: json(request)), app: "shop")
    }

    @Test(
        arguments: StoreKind.allCases,
        [
            #""delay":3600"#, #""send_at":"2027-01-15T09:00:00Z""#, #""delay":3600,"rate":1"#,
            #""local_time":"2027-01-15T09:00""#, #""local_time":"2027-01-15T09:00","rate":1"#, #""cron":"0 9 * * *""#,
        ])
    func everyTimingAgreesOnWhatIsTooLate(kind: StoreKind, timing: String) async throws {
        for (minutesLate, status) in [(9, Delivery.Status.accepted), (11, .expired)] {
            let test = try await start(kind)
            if timing.contains("cron") {
                try await schedule(timing, #","ttl":600"#, on: test)
            } else {
                try await test.send(to: her, #""body":"Hi","ttl":600,"# + timing)
            }
            test.clock.advance(by: .minutes(60 + minutesLate))
            try await test.drain()
            #expect(try await test.deliveries().map(\.status) == [status])
        }
    }

    @Test(arguments: StoreKind.allCases)
    func aPacedCampaignLosesOnlyTheTurnsThatItMissedByItsTTL(kind: StoreKind) async throws {
        let test = try await start(kind, devices: 150)
        let sent = try await test.send(to: #"{"all":true}"#, #""body":"Hi","rate":1,"ttl":60,"delay":10"#)
        test.clock.advance(by: .milliseconds(10_000 + 99_500))
        for _ in 0..<120 {
            try await test.drain()
            test.clock.advance(by: .seconds(1))
        }
        let counts = try await test.notification(sent).counts
        #expect(counts.expired == 40 && counts.accepted == 110)
    }

    @Test(arguments: StoreKind.allCases)
    func pacedPushesThatWereNeverJudgedLiveFromTheirTurnsToo(kind: StoreKind) async throws {
        let test = try await start(kind, devices: 12)
        let sent = try await test.send(to: #"{"all":true}"#, #""body":"Hi","rate":1,"ttl":2"#)
        test.clock.advance(by: .milliseconds(5500))
        for _ in 0..<12 {
            try await test.drain()
            test.clock.advance(by: .seconds(1))
        }
        let counts = try await test.notification(sent).counts
        #expect(counts.expired == 4 && counts.accepted == 8)
    }

    @Test(arguments: StoreKind.allCases)
    func aLateFiringIsOlderThanWhatWasSentAfterItsTime(kind: StoreKind) async throws {
        let test = try await start(kind)
        try await schedule(#""cron":"0 9 * * *""#, #","collapse_id":"c""#, on: test)
        test.clock.advance(by: .hours(2))
        try await test.send(to: her, #""body":"New","collapse_id":"c""#)
        try await test.settle(try await test.claim())
        #expect(try await test.drain().isEmpty)
        #expect(try await test.deliveries().first?.report.reason == "Superseded")
    }

    @Test(arguments: StoreKind.allCases)
    func aYearAheadExpiresNothingAndSendsNothingThatItHasJumpedOver(kind: StoreKind) async throws {
        let test = try await start(kind)
        let keyed = try Submission(reading: json(#"{"to":\#(her),"body":"Now","ttl":60}"#), idempotencyKey: "k")
        _ = try await test.engine.accept(keyed, app: "shop")
        try await test.send(to: her, #""body":"Later","ttl":60,"delay":600"#)
        try await test.send(to: her, #""body":"Local","local_time":"2027-01-15T08:10""#)
        try await schedule(#""cron":"10 8 * * *""#, #","ttl":60"#, on: test)
        test.clock.setWallClock(by: .days(365))
        #expect(try await test.drain().count == 1)
        #expect(test.engine.retentionTime == test.clock.now - .days(365))
        guard case .replayed = try await test.engine.accept(keyed, app: "shop") else {
            throw StoreUnavailable("no replay")
        }

        test.clock.setWallClock(by: .days(-365))
        try await test.engine.rewind(isCertain: true)
        #expect(try await test.drain().isEmpty)
        test.clock.advance(by: .minutes(10))
        #expect(try await test.drain().count == 3)
    }

    @Test(arguments: StoreKind.allCases)
    func whatWasWorkedOutByAClockThatWasAheadRecovers(kind: StoreKind) async throws {
        let test = try await start(kind)
        test.clock.setWallClock(by: .days(365))
        for _ in 0..<2 { try await test.send(to: her, PeopleWitness.fields) }
        try await test.drain()
        try await test.send(to: her, #""body":"Retried""#)
        try await test.settle(
            try await test.claim(), .small, .waits(in: .production, .small, until: test.clock.now + .seconds(1)))
        try await test.send(to: her, #""body":"Delayed","delay":1800"#)
        try await schedule(#""every":3000"#, on: test)

        test.clock.setWallClock(by: .days(-365))
        try await test.restart()
        try await test.engine.rewind(isCertain: true)
        #expect(try await test.drain().count == 1)
        test.clock.advance(by: .hours(1))
        try await test.send(to: her, PeopleWitness.fields)
        #expect(try await test.drain().count == 3)
    }

    @Test(arguments: StoreKind.allCases, [10, 120])
    func aLocalTimeThatAJumpHasMovedCountsFromItselfAgain(kind: StoreKind, minutesLater: Int) async throws {
        let test = try await start(kind)
        try await test.send(to: her, #""body":"Local","local_time":"2027-01-15T08:10""#)
        test.clock.advance(by: .minutes(10))
        try await test.runTimers()
        test.clock.setWallClock(by: .days(365))
        let moved = try await test.claim(.deferred) + test.claim()
        try #require(moved.map(\.context.dueAt) == [test.clock.now])
        try await test.settle(moved, .small, .waits(in: .production, .small, until: nil))

        test.clock.setWallClock(by: .days(-365))
        try await test.engine.rewind(isCertain: true)
        test.clock.advance(by: .minutes(minutesLater))
        #expect(try await test.drain().count == (minutesLater == 10 ? 1 : 0))
        #expect(try await test.deliveries().map(\.report.reason) == [minutesLater == 10 ? nil : "LocalTimePassed"])
    }

    @Test(arguments: StoreKind.allCases)
    func aSchedulesAudienceIsNotJudgedAgain(kind: StoreKind) async throws {
        let test = try await start(kind)
        let request = #"{"every":60,"notification":{"to":{"tokens":["bad","\#(token(7))"]},"body":"Hi"}}"#
        _ = try await test.engine.add(Recurrence(reading: json(request)), app: "shop")
        // As if a later release had stricter rules than the one that took this token.
        try await test.tamper("UPDATE schedules SET request = replace(request, '\(token(7))', 'once-good')")
        test.clock.advance(by: .minutes(1))
        #expect(try await test.drain() == ["once-good"])
    }

    @Test(arguments: StoreKind.allCases)
    func aKeyIsKnownOnBothSidesOfMidnight(kind: StoreKind) async throws {
        let test = try await start(kind)
        let keyed = try Submission(reading: json(#"{"to":\#(her),"body":"Hi"}"#), idempotencyKey: "k")
        test.clock.advance(by: .hours(16))
        _ = try await test.engine.accept(keyed, app: "shop")
        test.clock.setWallClock(by: .seconds(-1))
        guard case .replayed = try await test.engine.accept(keyed, app: "shop") else {
            throw StoreUnavailable("no replay")
        }
        test.clock.advance(by: .hours(25))
        _ = try await test.engine.accept(keyed, app: "shop")
        #expect(try await test.drain().count == 1)
    }
}
