import Basics
import Engine
import EventLoop
import JSON
import Model
import Testing

@Loop
struct SchedulingContractTests {
    @Test(arguments: StoreKind.allCases)
    func aScheduledAudienceIsReadWhenItIsDue(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let sent = try await test.send(to: #"{"users":["u"]}"#, #""body":"Hi","delay":60,"ttl":30"#)
        let dropped = try await test.send(to: #"{"users":["u"]}"#, #""body":"Hi","delay":60"#)
        #expect(sent.status == .scheduled && sent.scheduledFor == test.clock.now + .seconds(60))
        #expect(try await test.engine.cancel(dropped.id, app: "shop")?.finishedAt == test.clock.now)
        try await test.register(1, #""user":"u""#)
        #expect(try await test.drain() == [])
        try await test.restart()
        test.clock.advance(by: .seconds(70))
        try await test.runTimers()
        #expect(try await test.claim().map(\.expiresAt) == [sent.createdAt + .seconds(90)])
    }

    @Test(arguments: StoreKind.allCases)
    func aScheduleRestsWhileItsAppIsOutOfTheSettings(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let request = #"{"every":60,"notification":{"to":{"tokens":["\#(token(1))"]},"body":"Hi"}}"#
        _ = try await test.engine.add(Recurrence(reading: json(request)), app: "shop")
        try await test.engine.configure([])
        test.clock.advance(by: .seconds(60))
        #expect(try await test.drain() == [])
        try await test.restart()
        test.clock.advance(by: .seconds(10))
        #expect(try await test.drain() == [token(1)])
    }

    @Test(arguments: StoreKind.allCases)
    func localTimeFollowsEachZoneAcrossDaylightSaving(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let zones = [#""time_zone":"America/Toronto""#, #""time_zone":"Asia/Tokyo""#, #""time_zone":"Not/Known""#]
        try await test.register(many: 0..<300) { zones[$0 % 3] }
        let sent = try await test.send(
            to: #"{"all":true}"#, #""body":"Hi","local_time":"2027-03-14T02:30","time_zone":"Europe/Paris""#)
        for (zone, due) in [(1, "2027-03-13T17:30:00Z"), (2, "2027-03-14T01:30:00Z"), (0, "2027-03-14T07:30:00Z")] {
            test.clock.advance(by: time(due) - test.clock.now - .seconds(1))
            #expect(try await test.drain() == [])
            #expect(try await test.notification(sent).counts.total == 300)
            test.clock.advance(by: .seconds(1))
            #expect(try await test.drain().sorted() == stride(from: zone, to: 300, by: 3).map(token))
        }
        #expect(try await test.notification(sent).status == .done)
    }

    @Test(arguments: StoreKind.allCases)
    func theRateHoldsAfterAnOutageToo(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<300)
        let sent = try await test.send(to: #"{"all":true}"#, #""body":"Hi","rate":20"#)
        var perStep: [Int] = []
        for step in 0..<200 {
            if step == 30 { test.clock.advance(by: .hours(1)) }
            if step == 60 { try await test.restart() }
            perStep.append(try await test.drain().count)
            test.clock.advance(by: .milliseconds(100))
        }
        #expect(perStep.indices.allSatisfy { perStep[$0...].prefix(10).reduce(0, +) <= 23 })
        #expect(try await test.notification(sent).counts.accepted == 300)
    }

    @Test(arguments: StoreKind.allCases)
    func aPacedPushLivesFromItsOwnTurn(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let sent = try await test.send(
            to: #"{"tokens":\#(list((0..<20).map(token)))}"#, #""body":"Hi","rate":1,"ttl":5"#)
        for _ in 0..<20 {
            #expect(try await test.drain().count == 1)
            test.clock.advance(by: .seconds(1))
        }
        #expect(try await test.notification(sent).counts.accepted == 20)
    }

    @Test(arguments: StoreKind.allCases)
    func downtimeLeavesOneFiring(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let request =
            #"{"cron":"0 9 * * *","time_zone":"Asia/Tokyo","notification":{"to":{"tokens":["\#(token(1))"]},"body":"Hi"}}"#
        let schedule = try await test.engine.add(Recurrence(reading: json(request)), app: "shop")
        #expect(schedule.nextAt == time("2027-01-16T00:00:00Z"))
        #expect(try await test.drain() == [])
        try await test.restart()
        test.clock.advance(by: .days(5))
        #expect(try await test.drain() == [token(1)])
        let later = try await test.engine.schedules(page: PageRequest(), app: "shop").items
        #expect(later.map(\.nextAt) == [time("2027-01-21T00:00:00Z")] && later[0].lastNotification != nil)
        #expect(try await !test.engine.delete(schedule.id, app: "other"))
        #expect(try await test.engine.delete(schedule.id, app: "shop"))
        test.clock.advance(by: .days(5))
        #expect(try await test.drain() == [])
    }

    @Test(arguments: StoreKind.allCases)
    func onlyThoseNamedAreLoggedAsFiltered(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        for number in 0..<150 {
            try await test.register(number, #""user":"many","locale":"\#(number == 149 ? "fr_CA" : "de")""#)
        }
        try await test.register(200, #""user":"one","locale":"de""#)
        try await test.register(201, #""locale":"fr","tags":{"beta":true}"#)
        try await test.send(
            to: #"{"users":["many","one","none"],"all":true}"#,
            #""body":"Hi","where":{"locales":["fr"],"not":{"tags":{"beta":true}}}"#)
        #expect(try await test.drain() == [token(149)])
        let skipped = try await test.deliveries { $0.status = .skipped }.map {
            "\($0.user?.text ?? "") \($0.report.reason ?? "")"
        }
        #expect(skipped == ["none NoActiveDevice", "one Filtered"])
    }

    @Test(arguments: StoreKind.allCases)
    func receiptsCountOnceAndOnlyFromRecipients(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(1, installation("a") + #","user":"u""#)
        try await test.register(2, installation("b"))
        let sent = try await test.send(to: #"{"users":["u"]}"#)
        try await test.drain()
        for (who, event) in [("a", "opened"), ("a", "received"), ("a", "opened"), ("b", "opened")]
            as [(Character, String)]
        {
            let receipt = try Receipt(
                reading: json(#"{\#(installation(who)),"notification_id":"\#(sent.id)","event":"\#(event)"}"#))
            try await test.engine.record(receipt, app: "shop")
            test.clock.advance(by: .seconds(1))
        }
        let notification = try await test.notification(sent)
        #expect(notification.received == 1 && notification.opened == 1)
        #expect(
            try await test.deliveries().flatMap { [$0.receivedAt, $0.openedAt] } == [sent.createdAt, sent.createdAt])
    }

    @Test(arguments: StoreKind.allCases)
    func aClientRotatesOnlyItsOwnToken(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let device = try await test.register(1, installation("a") + #","user":"u""#)
        let previous = #","previous_token":"\#(token(1))""#
        #expect(try await test.register(3, installation("b") + previous, from: .client).user == nil)
        try await test.send(to: #"{"users":["u"]}"#)
        #expect(try await test.register(2, installation("a") + previous, from: .client).id == device.id)
        #expect(try await test.devices { _ in }.map(\.token.text) == [token(3), token(2)])
        #expect(try await test.drain() == [token(2)])
    }
}
