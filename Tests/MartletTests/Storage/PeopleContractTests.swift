import Basics
import EventLoop
import Model
import Testing

@testable import Engine

@Loop
struct PeopleContractTests {
    private let u1 = #"{"users":["u1"]}"#
    private let offer = #""body":"Hi","purpose":"offers""#

    private func reasons(_ test: TestEngine, of sent: Notification) async throws -> [String] {
        try await test.drain()
        return try await test.deliveries { $0.notification = sent.id }.map { $0.report.reason ?? "sent" }.sorted()
    }

    private func choose(_ test: TestEngine, _ fields: String) async throws -> PersonRecord? {
        try await test.engine.choose(PreferencesRequest(reading: json("{\(fields)}")), by: .client, app: "shop")
    }

    @Test(arguments: StoreKind.allCases)
    func aHeldPushIsJudgedAgainAtItsReleaseAndLivesADayFromThen(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<2) { #""user":"u\#($0)""# }
        test.clock.advance(by: .hours(13))
        let sent = try await test.send(to: #"{"all":true}"#, #""body":"Hi","purpose":"news""#)
        let brief = try await test.send(to: u1, #""body":"Hi","purpose":"news","ttl":60"#)
        #expect(try await test.drain() == [])
        try await test.patch("u1", #""preferences":{"news":false}"#)
        try await test.restart()
        test.clock.advance(by: .hours(11))
        try await test.runTimers()
        let pushes = try await test.claim(.deferred)
        #expect(pushes.map(\.expiresAt) == [test.clock.now + .hours(24)] && pushes.first?.report.reason == nil)
        try await test.settle(pushes, .deferred)
        #expect(try await reasons(test, of: sent) == ["OptedOut", "sent"])
        #expect(try await test.deliveries { $0.notification = brief.id }.map(\.status) == [.expired])
    }

    @Test(arguments: StoreKind.allCases)
    func aDeviceThatWasAlsoNamedMayLeaveTheTopic(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<150) { #""user":"u\#($0)","topics":["a"]"# }
        let sent = try await test.send(to: #"{"users":["u1"],"topics":["a","b"]}"#)
        while try await test.readFanOuts() {}
        for (number, topics) in [(1, "[]"), (2, "[]"), (3, #"["b"]"#)] {
            try await test.register(number, #""topics":\#(topics)"#)
        }
        try await test.restart()
        #expect(try await reasons(test, of: sent).filter { $0 != "sent" } == ["Filtered"])
        #expect(try await test.deliveries { $0.reason = "Filtered" }.map(\.user?.text) == ["u2"])
    }

    @Test(arguments: StoreKind.allCases)
    func anInstallationIsAPersonUntilAUserSignsInThere(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let own = installation("a")
        #expect(try await choose(test, own) == nil)
        try await test.register(many: 0..<2) { _ in own }
        _ = try await choose(test, own + #","preferences":{"offers":false},"badge":2"#)
        #expect(try await reasons(test, of: test.send(to: #"{"all":true}"#, offer)) == ["OptedOut", "OptedOut"])
        _ = try await reasons(test, of: test.send(to: #"{"all":true}"#, #""badge_increment":1"#))
        #expect(try await choose(test, own)?.badge == 3)

        // Her "no" stays, and the rest goes.
        var remaining = Person()
        remaining.preferences = [try Name("offers"): false]
        try await test.register(0, own + #","user":"u1""#)
        #expect(try await choose(test, own) == PersonRecord(id: .user(try Name("u1")), person: remaining))
        try await test.engine.signOut(DeviceSelection(token: DeviceToken(stored: token(0))), app: "shop")
        let afterwards = try await choose(test, own)
        #expect(afterwards?.person == remaining && afterwards?.badge == 0)
    }

    @Test(arguments: StoreKind.allCases)
    func erasureTakesHerRecordAndHerCountsInThatAppAlone(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(1, #""user":"u1""#)
        for app in ["shop", "other"] { try await test.patch("u1", #""tags":{"a":"b"},"badge":7"#, app: app) }
        for _ in 0..<2 { try await test.send(to: u1, offer) }
        try await test.drain()
        try await test.engine.erase(user: try Name("u1"), app: "shop")
        #expect(try await test.record(of: "u1") == nil)
        #expect(try await test.record(of: "u1", app: "other")?.badge == 7)
        try await test.register(1, #""user":"u1""#)
        #expect(try await reasons(test, of: test.send(to: u1, offer)) == ["sent"])
        #expect(try await test.record(of: "u1")?.badge == 0)
    }

    @Test(arguments: StoreKind.allCases)
    func erasureCancelsAtOnceHerShareOfWhatWaits(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 1..<3) { #""user":"u\#($0)""# }
        try await test.engine.setPaused(true, app: "shop", by: .process)
        let sent = try await test.send(to: #"{"users":["u1","u2"]}"#)
        try await test.engine.erase(user: try Name("u1"), app: "shop")
        let counts = try await test.notification(sent).counts
        #expect(counts.queued == 1 && counts[.cancelled] == 1)
        #expect(try await test.engine.backlog(app: "shop").count == 1)
        try await test.engine.setPaused(false, app: "shop", by: .process)
        #expect(try await test.drain() == [token(2)])
        #expect(
            try await test.deliveries { $0.status = .cancelled }.map { $0.user == nil && $0.token == nil } == [true])
    }

    @Test(arguments: StoreKind.allCases)
    func retentionKeepsWhatACapOrABadgeStillNeeds(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 1..<3) { #""user":"u\#($0)""# }
        let first = try await test.send(to: #"{"users":["u2"]}"#, #""badge_increment":4"#)
        for _ in 0..<2 { try await test.send(to: u1, offer) }
        try await test.drain()
        test.clock.advance(by: .minutes(59))
        try await test.engine.removeExpired(before: test.clock.now)
        #expect(try await reasons(test, of: test.send(to: u1, offer)) == ["Capped"])

        test.clock.advance(by: .minutes(2))
        try await test.engine.removeExpired(before: test.clock.now)
        let (entries, secondLedger) = try await test.engine.write { work in
            let ids = (0..<9).map { NotificationID(number: first.id.number + $0) }
            return (
                try work.storage.remove(.ledgerEntries(of: ids), before: .distantPast, limit: 9).get(),
                try work.storage.takeLedgers(after: 0, limit: 9).get().dropFirst().first?.ledger.id
            )
        }
        #expect(entries == 0 && secondLedger == nil)
        #expect(try await test.engine.users(page: PageRequest(), app: "shop").items.map(\.badge) == [4])
    }

    @Test(arguments: StoreKind.allCases)
    func aChangeOfMindWithdrawsWhatIsAlreadyClaimed(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<3) { #""user":"u\#($0)""# }
        try await test.send(to: #"{"all":true}"#, offer)
        let pushes = try await test.claim()
        let start = test.changes.count
        try await test.patch("u0", #""preferences":{"offers":false}"#)
        try await test.register(1, #""opted_out":true"#)
        try await test.register(2)
        let withdrawn = pushes.filter { push in
            test.changes[start...].contains { !$0.withdrawals.isEverything && $0.withdrawals.affects(push) }
        }
        #expect(withdrawn.map(\.token.text).sorted() == [token(0), token(1)])
    }

    @Test(arguments: StoreKind.allCases)
    func theLogAndItsSumsAreFilteredByPurpose(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(1, #""user":"u1""#)
        let offers = try Name("offers")
        let sent = try await test.send(to: u1, offer)
        try await test.send(to: u1)
        #expect(
            try await test.deliveries { ($0.purpose, $0.status) = (offers, .queued) }.map(\.notification) == [sent.id])
        try await test.drain()
        #expect(try await test.deliveries { $0.purpose = offers }.map(\.notification) == [sent.id])
        var query = NotificationQuery()
        query.purpose = offers
        #expect(
            try await test.engine.notifications(query, page: PageRequest(), app: "shop").items.map(\.id) == [sent.id])
        for (purpose, count) in [(offers, 1), (nil, 2)] {
            let hour = test.clock.now..<test.clock.now + .hours(1)
            #expect(
                try await test.engine.tallies(in: hour, step: .hours(1), purpose: purpose, app: "shop").map(\.count)
                    == [count])
        }
    }
}
