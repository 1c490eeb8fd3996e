import Basics
import Engine
import EventLoop
import Model
import Testing

@Loop
struct QueueContractTests {
    private func tokens(_ count: Int) -> String { #"{"tokens":\#(list((0..<count).map(token)))}"# }

    @Test(arguments: StoreKind.allCases)
    func aPushIsClaimedOnceUntilACrashAndLoggedOnce(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let sent = try await test.send(to: tokens(3))
        let before = try await test.claim(limit: 2) + test.claim()
        #expect(before.map(\.token.text) == (0..<3).map(token))
        #expect(try await test.claim().isEmpty)
        try await test.restart()
        let after = try await test.claim()
        #expect(after.map(\.reference) == before.map(\.reference))
        try await test.settle(after + before)
        let finished = try await test.notification(sent)
        #expect(finished.status == .done && finished.counts.accepted == 3 && finished.counts.total == 3)
        #expect(try await test.deliveries().count == 3)
        #expect(test.changes.flatMap(\.finished) == [sent.id])
    }

    @Test(arguments: StoreKind.allCases)
    func claimsThatEndOutOfOrderLeaveExactlyTheRestForACrash(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<40)
        for first in stride(from: 0, to: 150, by: 5) {
            try await test.send(to: #"{"tokens":\#(list((first..<first + 5).map { token($0 * 7 % 150) }))}"#)
        }
        var random = SeededRandom(seed: 5)
        var held = try await test.claim()
        #expect(held.count == 150)
        for _ in 0..<3 {
            let ended = held.filter { _ in random.below(3) == 0 }
            try await test.settle(ended.reversed())
            held.removeAll { push in ended.contains { $0.id == push.id } }
        }
        try await test.restart()
        let again = try await test.claim().sorted { $0.id < $1.id }
        #expect(again.map(\.reference) == held.map(\.reference) && again.map(\.token) == held.map(\.token))
        #expect(try await test.deliveries().count == 150 - held.count)
    }

    @Test(arguments: StoreKind.allCases)
    func aFanOutWaitsWhileItsAppIsNotInTheSettings(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<150)
        try await test.send(to: #"{"all":true}"#)
        let fanOut = try #require(try await test.survey().fanOuts.keys.first)
        try await test.engine.configure([AppProfile(name: "other", environments: [:], maxQueued: 10)])
        try await test.run(in: .bulk) { $0.reading = FanOutReading(fanOut, limit: 1000) }
        try await test.restart()
        #expect(try await test.drain().count == 150)
    }

    @Test(arguments: StoreKind.allCases)
    func notificationsThatEndInOneTurnEachKeepTheirOwnCounts(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        var sent: [Notification] = []
        for _ in 0..<7 { sent.append(try await test.send(to: tokens(1))) }
        let pushes = try await test.claim()
        let ends: [Delivery.Status] = [.accepted, .accepted, .queued, .accepted, .failed, .accepted, .accepted]
        let settled = zip(pushes, ends).filter { $1 != .queued }.map { Settlement($0, .finished($1, in: .production)) }
        try await test.run(in: .small) { $0.settlements = settled }
        for (notification, end) in zip(sent, ends) {
            let stored = try await test.notification(notification)
            #expect(stored.counts[end] == 1 && stored.counts.total == 1 && (stored.status == .done) == (end != .queued))
        }
    }

    @Test(arguments: StoreKind.allCases)
    func theLongestTokenCanBeLoggedAndRegistered(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        var random = SeededRandom(seed: 1)
        let longest = Base64.encodeURL((0..<1536).map { _ in UInt8(random.below(256)) })
        #expect(problem { try DeviceToken(longest + "x", for: .fcm) }?.complaint.contains("the limit is 2048") == true)
        try await test.send(to: #"{"tokens":["\#(longest)"],"provider":"fcm"}"#)
        _ = try await test.engine.register(
            Registration(token: DeviceToken(longest, for: .fcm)), app: "shop")
        #expect(try await test.deliveries().map(\.token?.text) == [longest])
    }

    @Test(arguments: StoreKind.allCases)
    func aRetryWaitsForItsTimeAndKeepsItsReason(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.send(to: tokens(1))
        let pushes = try await test.claim()
        let report = Report(attempts: 1, reason: "TooManyRequests", providerStatus: 429)
        let due = test.clock.now + .seconds(5)
        try await test.settle(pushes, .small, .waits(in: .production, .small, until: due), report: report)
        #expect(try await test.claim().isEmpty)
        #expect(test.changes.flatMap(\.due.values).last == due)
        #expect(try await test.deliveries { $0.status = .queued }.map(\.nextAttemptAt) == [due])
        test.clock.advance(by: .seconds(5))
        #expect(try await test.claim().map(\.report) == [report])
    }

    @Test(arguments: StoreKind.allCases)
    func settingTheClockBackStrandsNothing(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.send(to: tokens(2))
        let held = try await test.claim()
        test.clock.setWallClock(by: .hours(-1))
        try await test.settle([held[0]], .small, .waits(in: .production, .small, until: nil))
        try await test.send(to: tokens(1))
        #expect(try await test.claim().count == 2)
    }

    @Test(arguments: StoreKind.allCases)
    func aLargeUnionReachesEachDeviceOnceThroughRestarts(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<2600) {
            #""user":"u\#(min($0, 1200))","topics":\#($0 % 2 == 0 ? #"["even","x"]"# : $0 % 3 == 0 ? #"["x"]"# : "[]")"#
        }
        let users = list((1150...1200).map { "u\($0)" } + ["nobody"])
        let audience = #"{"tokens":\#(list([1, 1, 2, 1151, 9999].map(token))),"users":\#(users),"topics":["even","x"]}"#
        let expected = ((0..<2600).filter { $0 == 1 || $0 >= 1150 || $0 % 2 == 0 || $0 % 3 == 0 } + [9999]).map(token)
        #expect(
            try await test.engine.countRecipients(
                of: Submission(reading: json(#"{"to":\#(audience),"body":"Hi"}"#)), app: "shop"
            ).total == expected.count + 1)

        let sent = try await test.send(to: audience)
        try await test.register(5000, #""topics":["x"]"#)
        try await test.readFanOuts()
        try await test.restart()
        #expect(try await test.drain().sorted() == expected)
        let counts = try await test.notification(sent).counts
        #expect(counts.accepted == expected.count && counts.skipped == 1 && counts.queued == 0)
    }

    @Test(arguments: StoreKind.allCases)
    func aSmallTopicIsASmallSendAndFanOutsTakeTurns(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<3000) {
            $0 < 100 ? #""topics":["few","some"]"# : $0 < 300 ? #""topics":["some"]"# : ""
        }
        try await test.send(to: #"{"all":true}"#)
        let some = try await test.send(to: #"{"topics":["some"]}"#)
        try await test.send(to: #"{"topics":["few"]}"#)
        #expect(try await test.claim(.small).count == 100)
        for _ in 0..<2 { try await test.readFanOuts() }
        #expect(try await test.notification(some).counts.total == 300)
    }

    @Test(arguments: StoreKind.allCases)
    func whatWaitsForALeaverIsCancelledUnderHerName(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<3) { $0 < 2 ? #""user":"first""# : "" }
        try await test.send(to: #"{"all":true}"#)
        try await test.register(0, #""user":"second""#)
        try await test.engine.unregister(
            DeviceSelection(token: DeviceToken(stored: token(1))), app: "shop")
        try await test.register(2, #""user":"newcomer""#)
        #expect(try await test.drain() == [token(2)])
        let log = try await test.deliveries { $0.user = Name(stored: "first") }
        #expect(
            log.map { [$0.token?.text, $0.report.reason] } == [
                [token(1), "DeviceDeleted"], [token(0), "UserChanged"],
            ])
        #expect(try await test.deliveries { $0.user = Name(stored: "second") }.isEmpty)
    }

    @Test(arguments: StoreKind.allCases)
    func cancellingSparesWhatIsOnItsWayOut(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let sent = try await test.send(to: tokens(5000))
        for _ in 0..<2 { try await test.readFanOuts() }
        let flying = try await test.claim(.bulk, limit: 2)
        #expect(try await test.engine.cancel(sent.id, app: "other") == nil)
        #expect(try await test.engine.cancel(sent.id, app: "shop")?.status == .cancelled)
        try await test.settle([flying[0]], .bulk)
        try await test.settle([flying[1]], .bulk, .waits(in: .production, .bulk, until: test.clock.now + .hours(1)))
        for _ in 0..<2 { try await test.runTimers() }
        let after = try await test.notification(sent)
        #expect([after.counts.accepted, after.counts.cancelled, after.counts.total] == [1, 1999, 2000])
        #expect(after.finishedAt != nil)
        #expect(after.coverage == 400)
    }

    @Test(arguments: StoreKind.allCases)
    func whatNobodyClaimsExpires(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let (brief, lasting) = (
            try await test.send(to: tokens(2), #""body":"Hi","ttl":60"#), try await test.send(to: tokens(1))
        )
        #expect(test.changes.flatMap(\.timers.values).min() == test.clock.now + .seconds(60))
        test.clock.advance(by: .seconds(60))
        try await test.runTimers()
        #expect(try await test.notification(brief).counts.expired == 2)
        #expect(test.changes.last?.timers.values.first == lasting.createdAt + .hours(24))
    }

    @Test(arguments: StoreKind.allCases)
    func aFullQueueRefusesSendsAndAFanOutLeavesRoom(kind: StoreKind) async throws {
        let test = try await TestEngine(kind, maxQueued: 1500)
        try await test.send(to: tokens(4000))
        for _ in 0..<4 { try await test.readFanOuts() }
        #expect(try await test.engine.backlog(app: "shop").count == 800)
        // What the last hundred names had beyond the fan-out's half takes no room.
        for count in Array(repeating: 100, count: 7) + [50] { try await test.send(to: tokens(count)) }
        try await test.restart()
        await #expect(throws: StoreUnavailable.self) { try await test.send(to: tokens(1)) }
        try await test.send(to: tokens(1), app: "other")
        #expect(try await test.drain().count == 4750)
    }

    @Test(arguments: StoreKind.allCases)
    func anIdempotencyKeyLastsADayWithinItsApp(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        func accept(_ requests: [UInt8], app: String = "shop") async throws -> [String] {
            let batch = try requests.map { request in
                try Submission(reading: json(#"{"to":{"all":true},"body":"\#(request)"}"#), idempotencyKey: "key")
            }
            return try await test.engine.accept(batch: batch, app: app).map {
                String("\($0)".prefix { $0 != "(" })
            }
        }
        #expect(try await accept([1, 1, 2]) == ["accepted", "replayed", "idempotencyMismatch"])
        #expect(try await accept([2], app: "other") == ["accepted"])
        test.clock.advance(by: .hours(24) - .milliseconds(1))
        #expect(try await accept([1]) == ["replayed"])
        test.clock.advance(by: .milliseconds(1))
        #expect(try await accept([2]) == ["accepted"])
    }

    /// More than one bucket of the log's indexes, against a plain filter of the whole.
    @Test(arguments: StoreKind.allCases)
    func everyFilterOfTheLogAgreesWithAFullScan(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<900) { #""user":"\#($0 < 250 ? "crowd" : "u\($0 / 2)")""# }
        var (sent, start): ([Notification], Timestamp) = ([], test.clock.now)
        for round in 0..<10 {
            sent.append(try await test.send(to: #"{"all":true,"users":["nobody"],"tokens":["\#(token(7777))"]}"#))
            try await test.send(to: #"{"users":["nobody"]}"#, app: "other")
            try await test.drain()
            try await test.register(600, #""user":"u\#(150 + round % 2)""#)
            test.clock.advance(by: .minutes(1))
        }
        let whole = try await test.deliveries()
        #expect(whole.count == 9020)
        let device = try await test.device(600)?.id
        let filters: [(inout DeliveryQuery) -> Void] = [
            { $0.user = Name(stored: "u150") }, { $0.user = Name(stored: "nobody") },
            { $0.user = Name(stored: "crowd") },
            { $0.token = DeviceToken(stored: token(7777)) }, { $0.device = device }, { $0.status = .skipped },
            { $0.reason = "NoActiveDevice" },
            { ($0.token, $0.user) = (DeviceToken(stored: token(600)), Name(stored: "u151")) },
            { ($0.notification, $0.device) = (sent[9].id, device) },
            { ($0.notification, $0.status) = (sent[3].id, .accepted) },
            { $0.period = Period(since: start + .minutes(2), until: start + .minutes(3)) },
        ]
        for filter in filters {
            var query = DeliveryQuery()
            filter(&query)
            let expected = whole.filter { query.matches($0) && query.period.contains($0.finishedAt ?? start) }
            #expect(!expected.isEmpty)
            #expect(try await test.deliveries(limit: expected.count < 50 ? 3 : 400, filter) == expected)
        }
    }
}
