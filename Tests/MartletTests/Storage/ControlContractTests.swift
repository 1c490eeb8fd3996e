import Basics
import Engine
import EventLoop
import JSON
import Model
import Testing

@Loop
struct ControlContractTests {
    private let requester = Requester(key: "ops", address: "192.0.2.1")
    private let toAnna = #"{"users":["anna"]}"#

    private func notifications(_ test: TestEngine, _ filter: (inout NotificationQuery) -> Void) async throws
        -> [NotificationID]
    {
        var query = NotificationQuery()
        filter(&query)
        return try await test.all(limit: 2) { try await test.engine.notifications(query, page: $0, app: "shop") }.map(
            \.id)
    }

    private func scheduled(for user: String, in test: TestEngine) async throws -> [NotificationID] {
        try await notifications(test) { ($0.status, $0.user) = (.scheduled, Name(stored: user)) }
    }

    private func audit(_ test: TestEngine) async throws -> [AuditEntry] {
        try await test.all(limit: 2) { try await test.engine.auditEntries(AuditQuery(), page: $0) }
    }

    private func setPaused(_ isPaused: Bool, _ sent: Notification, in test: TestEngine) async throws -> Notification? {
        try await test.engine.setPaused(isPaused, of: sent.id, app: "shop", by: requester)
    }

    @Test(arguments: StoreKind.allCases)
    func aPausedNotificationHoldsUpNoOtherAndOutlastsARestart(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<300)
        let campaign = try await test.send(to: #"{"all":true}"#)
        let single = try await test.send(to: #"{"tokens":["\#(token(900))"]}"#)
        try await test.readFanOuts(limit: 100)
        for sent in [campaign, single] { #expect(try await setPaused(true, sent, in: test)?.isPaused == true) }
        try await test.send(to: #"{"tokens":["\#(token(901))"]}"#)
        #expect(try await test.drain() == [token(901)])
        try await test.restart()
        #expect(try await test.drain().isEmpty)
        #expect(try await test.notification(campaign).coverage < 1000)
        #expect(try await test.deliveries { $0.status = .queued }.allSatisfy { $0.isPaused })
        #expect(try await test.engine.backlog(app: "shop").oldestDue == nil)

        for sent in [campaign, single] { #expect(try await setPaused(false, sent, in: test)?.isPaused == false) }
        #expect(try await test.drain().sorted() == ((0..<300).map(token) + [token(900)]).sorted())
        #expect(try await setPaused(true, single, in: test)?.isPaused == false)
        #expect(
            try await audit(test).map(\.action)
                == [.notificationResume, .notificationResume, .notificationPause, .notificationPause])
    }

    @Test(arguments: StoreKind.allCases)
    func whatIsPausedStillExpires(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<300)
        let campaign = try await test.send(to: #"{"all":true}"#, #""body":"Hi","ttl":60"#)
        try await test.readFanOuts(limit: 100)
        _ = try await setPaused(true, campaign, in: test)
        try await test.drain()
        test.clock.advance(by: .minutes(2))
        for _ in 0..<10 { #expect(try await test.drain().isEmpty) }
        let ended = try await test.notification(campaign)
        #expect(ended.status == .done && ended.counts.expired == 300 && !ended.isPaused)
    }

    @Test(arguments: StoreKind.allCases)
    func ofThoseThatReplaceOneLabelOnlyTheLastIsLeft(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let nodes = kind == .postgres ? [test, try await TestEngine(joining: test)] : [test]
        let fields = #""body":"Soon","delay":60,"label":"order-7","replace":true"#
        let foreign = try await test.send(to: toAnna, fields, app: "other")
        let queued = try await test.send(to: #"{"tokens":["\#(token(1))"]}"#, #""body":"Hi","label":"order-7""#)
        let racers = (0..<20).map { number in Task { try await nodes[number % nodes.count].send(to: toAnna, fields) } }
        for racer in racers { _ = try await racer.value }
        #expect(try await scheduled(for: "anna", in: test).count == 1)
        #expect(try await test.drain().isEmpty)
        #expect(try await test.notification(queued).counts.cancelled == 1)
        #expect(try await test.engine.notification(foreign.id, app: "other")?.status == .scheduled)
    }

    @Test(arguments: StoreKind.allCases)
    func aLabelIsCancelledInStepsAndStaysOutOfTheAudit(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let reminder = try Submission(reading: json(#"{"to":\#(toAnna),"body":"Soon","delay":60,"label":"for-anna"}"#))
        _ = try await test.engine.accept(batch: Array(repeating: reminder, count: 2500), app: "shop")
        let label = Name(stored: "for-anna")
        #expect(try await test.engine.cancel(label: label, app: "shop", by: requester) == 2500)
        #expect(try await test.engine.cancel(label: label, app: "shop", by: requester) == 0)
        #expect(try await scheduled(for: "anna", in: test).isEmpty)
        let entries = try await audit(test)
        #expect(
            !entries.isEmpty
                && entries.allSatisfy { $0.requester == requester && $0.subject?.contains("anna") == false })
    }

    @Test(arguments: StoreKind.allCases)
    func eachFilterFindsItsOwn(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let trace = Trace(id: String(repeating: "a", count: 32), parent: "0123456789abcdef-01")
        let submission = try Submission(
            reading: json(#"{"to":\#(toAnna),"body":"Hi","delay":60}"#),
            provenance: Provenance(sender: "web", trace: trace))
        guard case .accepted(let later) = try await test.engine.accept(submission, app: "shop") else {
            Issue.record("it was refused")
            return
        }
        let campaign = try await test.send(to: #"{"topics":["news"]}"#, #""body":"Hi","purpose":"offers""#)
        #expect(try await test.notification(later).provenance == submission.provenance)
        #expect(try await notifications(test) { $0.sender = "web" } == [later.id])
        #expect(try await notifications(test) { $0.traceID = trace.id } == [later.id])
        #expect(try await notifications(test) { $0.isBroadcast = false } == [later.id])
        #expect(
            try await notifications(test) { ($0.isBroadcast, $0.purpose) = (true, Name(stored: "offers")) } == [
                campaign.id
            ])
        #expect(try await scheduled(for: "anna", in: test) == [later.id])
        #expect(try await scheduled(for: "ben", in: test).isEmpty)
        test.clock.advance(by: .minutes(1))
        try await test.drain()
        #expect(try await scheduled(for: "anna", in: test).isEmpty)
    }

    @Test(arguments: StoreKind.allCases)
    func aSchedulesFiringsCarryItsMaker(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let recurrence = try Recurrence(reading: json(#"{"every":60,"notification":{"to":\#(toAnna),"body":"Hi"}}"#))
        _ = try await test.engine.add(recurrence, app: "shop", by: requester)
        test.clock.advance(by: .minutes(1))
        try await test.drain()
        #expect(try await notifications(test) { $0.sender = "ops" }.count == 1)
    }

    @Test(arguments: StoreKind.allCases)
    func erasureTakesTheTextOfWhatWasHersAlone(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let phone = try await test.register(1, #""user":"anna""#)
        try await test.register(2, #""user":"ben""#)
        let text = #""title":"Dear Anna","data":{"street":"High Street"},"label":"anna-1""#
        var alone: [Notification] = []
        for audience in [toAnna, #"{"devices":["\#(phone.id)"]}"#, #"{"tokens":["\#(token(1))"],"users":["anna"]}"#] {
            alone.append(try await test.send(to: audience, text))
        }
        let shared = try await test.send(to: #"{"users":["anna"],"topics":["news"]}"#, text)
        try await test.drain()
        alone.append(try await test.send(to: #"{"devices":["\#(phone.id)"]}"#, text + #","delay":60"#))
        let both = try await test.send(to: #"{"users":["anna","ben"]}"#, text + #","delay":60"#)
        _ = try await test.engine.add(
            Recurrence(reading: json(#"{"every":60,"notification":{"to":{"devices":["\#(phone.id)"]},\#(text)}}"#)),
            app: "shop")
        try await test.engine.audit(.userExport, "anna", app: "shop", by: requester)

        try await test.engine.erase(user: Name(stored: "anna"), app: "shop", by: requester)
        for sent in alone {
            let request = try #require(await test.engine.request(of: sent.id, app: "shop")).text.lowercased()
            #expect(!request.contains("anna") && !request.contains("street"))
            #expect(try await test.notification(sent).label == nil)
        }
        #expect(try await test.notification(alone[3]).status == .cancelled)
        #expect(try await test.engine.request(of: shared.id, app: "shop")?["title"] == "Dear Anna")
        #expect(try await scheduled(for: "anna", in: test).isEmpty)
        #expect(try await scheduled(for: "ben", in: test) == [both.id])
        #expect(try await test.engine.schedules(page: PageRequest(), app: "shop").items.isEmpty)
        #expect(try await audit(test).allSatisfy { $0.subject != "anna" })
    }

    @Test(arguments: StoreKind.allCases)
    func theCountsOfDevicesFollowEveryChange(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        func counts() async throws -> [Int] {
            let counts = try await test.engine.deviceCounts(app: "shop")
            return [false, true].map { isRetired in counts.filter { $0.key.isRetired == isRetired }.values.reduce(0, +)
            }
        }
        try await test.register(many: 0..<5)
        try await test.register(0)
        try await test.register(0, app: "other")
        try await test.send(to: #"{"tokens":\#(list((0..<3).map(token)))}"#)
        try await test.settle(
            test.claim(), .small, .finished(.failed, in: .production), report: Report(reason: "Unregistered"),
            deviceUpdate: .retire(asOf: nil))
        #expect(try await counts() == [2, 3])
        try await test.register(0)
        try await test.engine.unregister(DeviceSelection(token: DeviceToken(stored: token(1))), app: "shop")
        try await test.engine.removeExpired(before: .distantPast)
        #expect(try await counts() == [3, 1])
        _ = try await test.engine.restore(reason: nil, retiredSince: nil, app: "shop")
        #expect(try await counts() == [4, 0])
    }

    @Test(arguments: StoreKind.allCases)
    func devicesThatStaySilentAreRetiredOnlyWhereThatIsAsked(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        var profiles = ["shop", "other"].map {
            AppProfile(name: $0, environments: [.apns: [.production]], maxQueued: 10)
        }
        profiles[0].retireAfter = .days(7)
        try await test.engine.configure(profiles)
        try await test.register(many: 0..<2)
        try await test.register(0, app: "other")
        test.clock.advance(by: .days(6))
        try await test.register(1)
        test.clock.advance(by: .days(2))
        try await test.engine.retireStaleDevices()
        #expect(try await test.devices { $0.reason = "Stale" }.map(\.token.text) == [token(0)])
        #expect(try await test.device(0, app: "other")?.status == .active)
        #expect(try await test.engine.restore(reason: "Stale", retiredSince: nil, app: "shop") == 1)
    }

    @Test(arguments: StoreKind.allCases)
    func theAuditHasItsOwnRetention(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        for isPaused in [true, false, true] {
            try await test.engine.setPaused(isPaused, app: "shop", by: requester)
            test.clock.advance(by: .days(1))
        }
        try await test.engine.removeExpired(before: test.clock.now, auditCutoff: test.clock.now - .days(2))
        #expect(try await audit(test).map(\.action) == [.appPause, .appResume])
        try await test.restart()
        #expect(try await test.engine.isPaused(app: "shop"))
        #expect(try await !test.engine.isPaused(app: "other"))
    }
}
