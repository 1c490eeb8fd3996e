#if Postgres
    import Basics
    import EventLoop
    import JSON
    import Model
    import Testing

    @testable import Engine
    @testable import PostgresStorage

    /// A step waits for the server a few times, however many rows it has.
    @Loop
    @Suite(.enabled(if: StoreKind.server != nil))
    struct RoundTripTests {
        enum Step: CaseIterable {
            case sends, keyedSends, registrations, receipts, names, everyone, topics, claims, pacedClaims
            case settlements, retirements, scheduledStarts, expiries, cancellation, recovery, events, retention
            case patches, countedClaims
        }

        @Test(arguments: Step.allCases)
        func tenRowsAndAThousandTakeAsManyRoundTrips(step: Step) async throws {
            let test = try await TestEngine(.postgres, hooks: step == .events ? [.deliveryFailed: ["hook"]] : [:])
            var counts: [Int] = []
            // The first two also prepare their statements.
            let many = step == .registrations ? Scheduler<Void>.smallRows / DeviceEdit.rowsOfRequest : 1000
            for (turn, size) in [10, many, 10, many].enumerated() {
                let rows = Rows(test: test, numbers: 10_000 * turn..<10_000 * turn + size)
                let work = try await rows.prepare(step)
                let before = try roundTrips(of: test)
                try await work()
                counts.append(try roundTrips(of: test) - before)
                try await test.drain()
            }
            #expect(counts[3] == counts[2])
            #expect((2...7).contains(counts[3]))
        }

        private func roundTrips(of test: TestEngine) throws -> Int {
            try #require(test.engine.storage as? PostgresStorage).writingConnections.reduce(0) { $0 + $1.roundTrips }
        }
    }

    /// Sets up one step over these devices, and gives the step itself. Each is one commit.
    @Loop
    private struct Rows {
        typealias Work = @Loop () async throws -> Void

        let test: TestEngine
        let numbers: Range<Int>

        private var engine: Engine { test.engine }
        private var users: String { #"{"users":\#(list(numbers.map { "u\($0)" }))}"# }

        func prepare(_ step: RoundTripTests.Step) async throws -> Work {
            guard step != .registrations else { return { try await register() } }
            try await register()
            switch step {
            case .sends, .keyedSends, .registrations: return { try await sendToEach(isKeyed: step == .keyedSends) }
            case .names:
                return try await fanOut(
                    to: #"{"users":\#(list((-1..<1100).map { "u\(numbers.lowerBound + $0)" }))}"#)
            case .everyone: return try await fanOut(to: #"{"all":true}"#)
            case .topics: return try await fanOut(to: #"{"topics":\#(list(["t0", "t1"]))}"#)
            case .patches:
                let edits = try numbers.map {
                    let patch = try UserPatch(reading: json(#"{"id":"u\#($0)","badge":1}"#))
                    return PersonEdit(patch, app: 1)
                }
                return { try await engine.commits.commit(.people(edits), for: 1) }
            case .claims, .pacedClaims, .countedClaims:
                let counted = #","purpose":"offers","badge_increment":1"#
                try await sendToEach(
                    step == .claims
                        ? #","collapse_id":"c","track":true"# : step == .pacedClaims ? #","rate":1000"# : counted)
                let queue = QueueID(lane: test.lane(.small), flow: .shared)
                return {
                    let changes = try await test.run(in: .small) { $0.claims = [(queue, 1000)] }
                    #expect(changes.claimed.values.joined().count == numbers.count)
                }
            case .settlements, .retirements:
                try await sendToEach()
                let pushes = try await test.claim()
                return { try await test.settle(pushes, deviceUpdate: step == .retirements ? .retire(asOf: nil) : nil) }
            case .receipts:
                let sent = try await sendToEach(#","track":true"#)
                try await test.drain()
                let receipts = try zip(sent, numbers).map { id, number in
                    try Receipt(
                        reading: json(
                            #"{"notification_id":"\#(id)","event":"opened","installation":"\#(token(number))"}"#))
                }
                return { try await engine.write { try Receipts($0).record(receipts.map { ($0, 1) }) } }
            case .scheduledStarts, .expiries:
                try await sendToEach(step == .expiries ? #","ttl":60"# : #","delay":60"#)
                test.clock.advance(by: .seconds(60))
                return { try await engine.write { try Timers($0, .ample).run() } }
            case .cancellation:
                let sent = try await test.send(to: users)
                while try await test.readFanOuts() {}
                return { _ = try await engine.cancel(sent.id, app: "shop") }
            case .recovery:
                try await sendToEach()
                _ = try await test.claim()
                try await test.tamper("UPDATE claims SET claimant = 1")
                return { _ = try await test.survey() }
            case .events:
                try await sendToEach()
                try await test.settle(try await test.claim(), .small, .finished(.failed, in: .production))
                var turn = OutboxTurn(hook: "hook")
                turn.limit = numbers.count
                return { [turn] in
                    let events = try await engine.take(turn, app: "shop").events
                    #expect(events.count == numbers.count)
                }
            case .retention:
                let sent = try await sendToEach()
                try await test.drain()
                return {
                    try await engine.write { work in
                        _ = try work.storage.remove(.receipts(of: sent), before: .distantPast, limit: 1000).get()
                        try work.storage.removeNotifications(sent)
                    }
                }
            }
        }

        /// Jobs that are handed over in one turn of the loop share a commit.
        private func register() async throws {
            try await test.register(many: numbers) {
                #""user":"u\#($0)","installation":"\#(token($0))","topics":["t\#($0 % 2)"]"#
            }
        }

        @discardableResult
        private func sendToEach(_ fields: String = "", isKeyed: Bool = false) async throws -> [NotificationID] {
            let requests = try numbers.map { number in
                let request = try json(#"{"to":{"users":["u\#(number)"]},"body":"Hi"\#(fields)}"#)
                let submission = try Submission(reading: request, idempotencyKey: isKeyed ? "\(number)" : nil)
                return PendingSend(submission, app: try engine.id(of: "shop"), placement: .small)
            }
            try await engine.write { work in
                let meter = Meter.ample
                for request in requests { request.meter = meter }
                try Intake(work).accept(requests)
            }
            return requests.compactMap { if case .accepted(let sent) = $0.outcome { sent.id } else { nil } }
        }

        private func fanOut(to audience: String) async throws -> Work {
            try await test.register(many: 50_000..<50_200) { _ in #""topics":["t0"]"# }
            let sent = try await test.send(to: audience)
            let fanOut = FanOut(notification: sent.id, app: 1, flow: .request(sent.id.number))
            return {
                try await test.run(in: .bulk) { $0.reading = FanOutReading(fanOut, limit: numbers.count) }
                #expect(try await test.notification(sent).counts.total >= numbers.count)
            }
        }
    }
#endif
