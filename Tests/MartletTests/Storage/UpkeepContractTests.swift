import Basics
import Engine
import EventLoop
import JSON
import Model
import Testing

@Loop
struct UpkeepContractTests {
    private func prune(_ test: TestEngine, keeping span: TimeSpan) async throws {
        try await test.engine.removeExpired(before: test.clock.now - span)
    }

    @Test(arguments: StoreKind.allCases)
    func talliesEqualTheLogAtEveryStep(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let start = test.clock.now
        for number in 0..<5 {
            try await test.send(to: #"{"tokens":\#(list((0...number).map(token))),"users":["nobody"]}"#)
            test.clock.advance(by: .seconds(7))
            #expect(
                try await test.engine.backlog(app: "shop")
                    == Backlog(count: number + 1, oldestDue: test.clock.now + .seconds(-7)))
            try await test.drain()
            test.clock.advance(by: .minutes(25))
        }
        for (step, expected) in [(TimeSpan.minutes(30), [3, 3, 4, 5]), (.hours(1), [6, 9])] {
            let tallies = try await test.engine.tallies(in: start..<start + .hours(2), step: step, app: "shop")
            #expect(tallies.filter { $0.outcome.status == .accepted }.map(\.count) == expected)
            #expect(tallies.filter { $0.outcome.reason == "NoActiveDevice" }.map(\.count).reduce(0, +) == 5)
        }
    }

    @Test(arguments: StoreKind.allCases)
    func retentionSparesWhatWaitsAndKeysOfTheDay(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let later = try await test.send(to: #"{"all":true}"#, #""body":"Hi","delay":999999"#)
        let keyed = try Submission(
            reading: json(#"{"to":{"tokens":\#(list((0..<2500).map(token)))},"body":"Hi"}"#), idempotencyKey: "key")
        let key = try #require(keyed.idempotency)
        _ = try await test.engine.accept(keyed, app: "shop")
        try await test.send(to: #"{"users":["nobody"]}"#)
        try await test.drain()
        for (wait, count) in [(TimeSpan.hours(2), 2), (.days(1), 1)] {
            test.clock.advance(by: wait)
            try await prune(test, keeping: .hours(1))
            let left = try await test.engine.notifications(NotificationQuery(), page: PageRequest(), app: "shop").items
            #expect(try await test.deliveries().isEmpty && left.count == count && left.last?.id == later.id)
            #expect(
                try await (test.engine.replay(key, app: "shop") != nil)
                    == (count == 2))
        }
    }

    @Test func theFileStopsGrowingAtASteadyLoad() async throws {
        let test = try await TestEngine(.sqlite)
        var sizes: [Int] = []
        for round in 0..<24 {
            try await test.send(to: #"{"tokens":\#(list((0..<500).map { token(round * 500 + $0) }))}"#)
            try await test.drain()
            test.clock.advance(by: .hours(1))
            try await prune(test, keeping: .hours(3))
            try await test.restart()
            sizes.append(Files.size(of: test.folder.path + "/test.db") ?? 0)
        }
        #expect(sizes[23] <= sizes[8] + sizes[8] / 20)
    }

    @Test(arguments: StoreKind.allCases)
    func erasureKeepsAFanOutsPlaceAndOthersRecords(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.send(to: #"{"tokens":["<\#(token(7).uppercased())>"],"users":[7]}"#)
        try await test.drain()
        try await test.register(many: 0..<300) { #""user":\#($0)"# }
        let sent = try await test.send(to: #"{"users":\#(JSON.array((0..<300).map(JSON.integer)).text)}"#)
        for users in ["[7]", "[7,8]"] {
            let request = #"{"every":999,"notification":{"to":{"users":\#(users)},"body":"Hi"}}"#
            _ = try await test.engine.add(Recurrence(reading: json(request)), app: "shop")
        }
        try await test.readFanOuts(limit: 100)
        for user in ["7", "200"] { try await test.engine.erase(user: Name(user), app: "shop") }
        #expect(try await test.drain().sorted() == (0..<300).filter { $0 != 7 && $0 != 200 }.map(token))
        #expect(try await test.notification(sent).counts.cancelled == 1)
        #expect(try await !test.deliveries().contains { $0.user?.text == "7" || $0.token?.text == token(7) })
        let first = try #require(await test.deliveries().last).notification
        #expect(try await test.engine.request(of: first, app: "shop")?["to"]?.text == #"{"tokens":[],"users":[]}"#)
        #expect(
            try await test.engine.schedules(page: PageRequest(), app: "shop").items.map {
                $0.request[path: "notification/to/users"]?.text
            } == [#"["8"]"#])
    }

    /// Among many others, so that pages have been split and rebalanced with her in them.
    @Test func anErasedUserIsNotInTheFile() async throws {
        let test = try await TestEngine(.sqlite)
        let user: @Sendable (Int) -> String = { "user-\($0 * 7919 % 6007)-end" }
        let numbers = (0..<6000).map { $0 * 104_729 % 6007 }
        for task in numbers.map({ number in Task { try await test.register(number, #""user":"\#(user(number))""#) } }) {
            _ = try await task.value
        }
        let erased = Array(numbers.prefix(150))
        try await test.send(to: #"{"users":\#(list(erased.map(user))),"tokens":\#(list(erased.map(token)))}"#)
        try await test.drain()
        for number in erased { try await test.engine.erase(user: Name(user(number)), app: "shop") }
        await test.engine.close()
        let file = try Files.read(test.folder.path + "/test.db")
        #expect(erased.filter { file.holds(user($0)) || file.holds(token($0)) } == [])
        #expect(file.holds(user(numbers[150])))
    }

    @Test(arguments: StoreKind.allCases)
    func anOptOutOutlastsRepeatsOverwritesAndRestores(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let active = ImportedDevice(fields: Registration(token: DeviceToken(stored: token(1))))
        var optOut = active
        optOut.retiredBecause = ImportedDevice.optedOut
        for (rows, overwrites) in [([active, optOut], false), ([active], true)] {
            _ = try await test.engine.add(
                rows, to: ImportProgress(overwrites: overwrites, isDryRun: false), app: "shop")
            #expect(try await test.engine.restore(reason: nil, retiredSince: nil, app: "shop") == 0)
            #expect(try await test.device(1)?.status == .retired)
        }
        #expect(try await test.device(1)?.registeredAt == nil)
    }

    @Test(arguments: StoreKind.allCases)
    func eventsAreStoredWithTheirCauseAndGivenUpAfterADay(kind: StoreKind) async throws {
        let test = try await TestEngine(
            kind, hooks: [.deviceRetired: ["a"], .deliveryFailed: ["a", "b"], .notificationDone: ["a"]])
        try await test.register(1)
        try await test.send(to: #"{"all":true}"#)
        try await test.settle(
            test.claim(), .small, .finished(.failed, in: .production), deviceUpdate: .retire(asOf: nil))
        func claim(_ hook: String) async throws -> [Model.Event] {
            var turn = OutboxTurn(hook: hook)
            turn.limit = 10
            return try await test.engine.take(turn, app: "shop").events
        }
        let events = try await claim("a")
        #expect(Set(events.map(\.kind)) == [.deviceRetired, .deliveryFailed, .notificationDone])
        #expect(try await claim("a").isEmpty)
        test.clock.advance(by: .minutes(1))
        #expect(try await Set(claim("a").map(\.reference)) == Set(events.map(\.reference)))
        test.clock.advance(by: .days(1))
        #expect(try await claim("b").isEmpty)
    }
}
