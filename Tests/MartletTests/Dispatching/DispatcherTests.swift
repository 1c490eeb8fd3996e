import Basics
import Engine
import EventLoop
import Model
import Testing

@Loop
struct DispatcherTests {
    let test: TestEngine
    let watched: WatchedEngine
    let dispatcher: Dispatcher
    let provider = FakeProvider()
    let production: FakeLink
    let sandbox: FakeLink

    init() async throws {
        test = try await TestEngine(.sqlite)
        watched = WatchedEngine(test.engine)
        dispatcher = Dispatcher(source: watched, clock: test.clock, logger: quietLogger) { 0 }
        dispatcher.configure(["shop": [provider]], policy: RetryPolicy())
        (production, sandbox) = (
            try #require(provider.links[.production]), try #require(provider.links[.sandbox])
        )
    }

    @discardableResult
    private func send(_ count: Int = 1, _ fields: String = #""body":"Hi""#) async throws -> Notification {
        let sent = try await test.send(to: #"{"tokens":\#(list((0..<count).map(token)))}"#, fields)
        await watched.rest()
        return sent
    }

    private func pass(_ span: TimeSpan) async {
        await watched.rest()
        test.clock.advance(by: span)
        await watched.rest()
    }

    @Test func aStartingDispatcherSendsNothingBeforeItKnowsOfPauses() async throws {
        let test = try await TestEngine(.sqlite)
        try await test.engine.setPaused(true, app: "shop", by: .process)
        let (watched, provider, began, mayGoOn) = (WatchedEngine(test.engine), FakeProvider(), Signal(), Signal())
        watched.beforeRound = {
            began.raise()
            await mayGoOn.wait()
        }
        let starting = Dispatcher(source: watched, clock: test.clock, logger: quietLogger)
        starting.configure(["shop": [provider]], policy: RetryPolicy())
        await began.wait()
        try await test.send(to: #"{"tokens":["\#(token(1))"]}"#)
        #expect(test.changes.flatMap(\.claimed).isEmpty)
        mayGoOn.raise()
        await watched.rest()
        #expect(provider.links[.production]?.flying.isEmpty == true)
    }

    /// Answers the one push under way, and returns how long it is until the next comes.
    private func gap(after verdict: Answer.Verdict, status: Int? = nil) async -> Int {
        production.answerAll(verdict, reason: "Reason", status: status)
        await pass(.milliseconds(1))
        var seconds = 0
        while production.flying.isEmpty, seconds < 1000 {
            await pass(.seconds(1))
            seconds += 1
        }
        return seconds
    }

    @Test func whileSendsStreamInTheirAnswersAreRecordedALittleLater() async throws {
        let sent = try await send()
        watched.isStreaming = true
        production.answerAll(.accepted)
        await pass(.milliseconds(19))
        #expect(try await test.notification(sent).counts.accepted == 0)
        await pass(.milliseconds(1))
        #expect(try await test.notification(sent).counts.accepted == 1)
    }

    @Test func manyAnswersAreRecordedAtOnceEvenWhileSendsStreamIn() async throws {
        production.streams = 300
        let sent = try await [send(100), send(100), send(100)]
        watched.isStreaming = true
        production.answerAll(.accepted)
        await watched.rest()
        #expect(try await test.notification(sent[2]).counts.accepted == 100)
    }

    @Test func pushesThatNeverLeaveAreNotJudgedAtThePaceOfOneStream() async throws {
        production.streams = 1
        let skipped = try await send(3000, #""body":"Hi {{name}}","personalize":true"#)
        #expect(try await test.notification(skipped).counts.skipped == 3000)
        #expect(watched.roundsBegun < 150)
    }

    @Test func claimsShrinkAgainOncePushesLeave() async throws {
        production.streams = 1
        try await send(1000, #""body":"Hi {{name}}","personalize":true"#)
        try await send(300)
        while !production.flying.isEmpty {
            production.answerAll(.accepted)
            await watched.rest()
        }
        func claimedSoFar() -> Int { test.changes.flatMap(\.claimed.values).joined().count }
        let before = claimedSoFar()
        try await send(300)
        #expect((1...3).contains(claimedSoFar() - before))
    }

    @Test func retriesBackOffAndServerErrorsWaitAsAppleAsks() async throws {
        try await send()
        #expect(
            await [
                gap(after: .notSent), gap(after: .retry()), gap(after: .retry()),
                gap(after: .retry(atLeast: .seconds(9))),
            ] == [0, 1, 2, 9])
        #expect(await [gap(after: .serverError, status: 500), gap(after: .serverError, status: 503)] == [1, 900])
        #expect(production.flying.map(\.push.report.attempts) == [5])
    }

    @Test func aRefusedCredentialPausesProbesAndResumes() async throws {
        let sent = try await send(10)
        var gaps: [Int] = []
        for _ in 0..<8 {
            gaps.append(await gap(after: .credentialRefused))
            #expect(production.flying.count == 1)
        }
        #expect(gaps == [1, 2, 4, 8, 16, 32, 40, 40])
        #expect(dispatcher.health(of: "shop").map(\.trouble?.hint) == ["About Reason.", nil])
        while await gap(after: .accepted) == 0,
            try await test.notification(sent).counts.queued > production.flying.count
        {}
        production.answerAll(.accepted)
        await watched.rest()
        #expect(try await test.notification(sent).counts.accepted == 10)
        #expect(dispatcher.health(of: "shop").map(\.state) == [.ok, .ok])
    }

    @Test(arguments: [Answer.Verdict.serverError, .rejected, .retry()])
    func aPauseOutlastsAnAnswerThatSaysNothingOfTheCredential(verdict: Answer.Verdict) async throws {
        try await send(10)
        _ = await gap(after: .credentialRefused)
        _ = await gap(after: verdict)
        #expect(production.flying.count == 1 && dispatcher.health(of: "shop").first?.state == .paused)
    }

    @Test(arguments: ["accepts", "refuses", "unreachable", "refuses the key"])
    func theOtherEnvironmentIsAskedOnce(reply: String) async throws {
        try await test.register(0)
        try await send()
        if reply == "unreachable" { sandbox.outage = ProviderError(reason: "ConnectFailed", hint: "") }
        production.answerAll(.tokenUnknown, reason: "BadDeviceToken", status: 400)
        await watched.rest()
        switch reply {
        case "accepts": sandbox.answerAll(.accepted)
        case "refuses": sandbox.answerAll(.tokenUnknown, reason: "BadDeviceToken", status: 400)
        default: sandbox.answerAll(.credentialRefused, reason: "BadEnvironmentKeyInToken", status: 403)
        }
        await watched.rest()
        let device = try await test.device(0)
        #expect(try await test.deliveries().map(\.report.reason) == [reply == "accepts" ? nil : "BadDeviceToken"])
        #expect(device?.environment == (reply == "accepts" ? .sandbox : nil))
        #expect(device?.status == (reply == "refuses" ? .retired : .active))
    }

    @Test func aSandboxKeyServesSandboxTokensAndKeepsTheRestWaiting() async throws {
        try await test.register(many: 0..<12)
        let sent = try await send(12)
        production.answerAll(.wrongEnvironment, reason: "BadEnvironmentKeyInToken", status: 403)
        for _ in 0..<4 {
            await watched.rest()
            while let push = sandbox.flying.first?.push {
                sandbox.answer(Answer(push.token.text == token(0) ? .accepted : .tokenUnknown, status: 400))
            }
        }
        await pass(.minutes(10))
        #expect(try await test.notification(sent).counts.accepted == 1)
        #expect(try await test.notification(sent).counts.queued == 11)
        #expect(try await test.device(0)?.environment == .sandbox)
        #expect(dispatcher.health(of: "shop").first?.trouble?.hint.contains("environments: [sandbox]") == true)

        for _ in 0..<5 {
            production.answerAll(.accepted)
            await watched.rest()
        }
        #expect(sandbox.flying.isEmpty)
        #expect(try await test.notification(sent).counts.accepted == 12)
        #expect(try await test.devices { $0.status = .retired }.isEmpty)
    }

    @Test func aSandboxDeviceWaitsForASandboxKey() async throws {
        try await test.register(0, #""environment":"sandbox""#)
        let sent = try await send()
        sandbox.answerAll(.wrongEnvironment, reason: "BadEnvironmentKeyInToken", status: 403)
        await pass(.minutes(10))
        #expect(production.flying.isEmpty)
        #expect(try await test.notification(sent).counts.queued == 1)
    }

    @Test func aRouteOverItsQuotaWaitsAndThenSpeedsUp() async throws {
        production.streams = 40
        try await send(100)
        production.answerAll(.overQuota(wait: .minutes(1)), reason: "QUOTA_EXCEEDED", status: 429)
        await pass(.seconds(59))
        #expect(production.flying.isEmpty)
        #expect(dispatcher.health(of: "shop").first?.state == .paused)
        await pass(.seconds(1))
        #expect(production.flying.count == 5)
        await pass(.milliseconds(100))
        #expect(production.flying.count == 10)
        #expect(dispatcher.health(of: "shop").first?.state == .ok)
    }

    @Test func aSmallSendFindsAStreamWhileACampaignStalls() async throws {
        production.streams = 32
        let campaign = try await send(5000)
        #expect(production.flying.count == 30)
        #expect(try await test.notification(campaign).counts.total <= 1100)
        let code = try await send()
        #expect(production.flying.last?.push.notification == code.id)
    }

    @Test func aRequestTakesItsTurnBesideABacklog() async throws {
        production.outage = ProviderError(reason: "ConnectFailed", hint: "")
        try await send(5000)
        let late = try await send(200)
        production.streams = 50
        production.outage = nil
        for _ in 0..<15 {
            await watched.rest()
            production.answerAll(.accepted)
        }
        await watched.rest()
        #expect(try await test.notification(late).status == .done)
    }

    @Test func aDamagedRowHoldsUpOnlyItsOwnRequest() async throws {
        try await test.tamper(
            "CREATE TRIGGER damage AFTER INSERT ON fan_out_parts BEGIN UPDATE fan_out_parts SET names = 'x'; END")
        try await send(200)
        let other = try await send()
        production.answerAll(.accepted)
        await pass(.seconds(10))
        #expect(try await test.notification(other).counts.accepted == 1)
        #expect(test.log.text.contains("a part of a fan-out that cannot be read"))
    }

    @Test func aPausedSandboxDoesNotHoldUpAProductionFanOut() async throws {
        (production.streams, sandbox.outage) = (5000, ProviderError(reason: "ConnectFailed", hint: ""))
        try await test.register(many: 0..<2500) { $0 < 2400 ? #""environment":"sandbox""# : "" }
        try await test.send(to: #"{"all":true}"#)
        await watched.rest()
        #expect(production.flying.count == 100)
    }

    @Test func aClaimedPushIsTakenBackWhenItsUserLeaves() async throws {
        production.streams = 1
        try await test.register(many: 0..<2) { _ in #""user":"first""# }
        let sent = try await send(2)
        try await test.register(1, #""user":"second""#)
        production.answerAll(.accepted)
        await pass(.milliseconds(1))
        #expect(production.flying.isEmpty)
        #expect(try await test.notification(sent).counts.cancelled == 1)
    }

    @Test func sendingStopsRatherThanGoUnrecorded() async throws {
        let sent = try await send(50)
        watched.isFailing = true
        var answered = 0
        for _ in 0..<5 {
            answered += production.flying.count
            production.answerAll(.accepted)
            await pass(.seconds(1))
        }
        #expect(answered <= 8)
        watched.isFailing = false
        for _ in 0..<20 {
            answered += production.flying.count
            production.answerAll(.accepted)
            await pass(.seconds(1))
        }
        #expect(try await test.notification(sent).counts.accepted == 50 && answered == 50)
    }

    @Test func pushesFollowTheAppWhenItDropsTheirEnvironment() async throws {
        production.outage = ProviderError(reason: "ConnectFailed", hint: "")
        try await send(2)
        let narrowed = FakeProvider(environments: [.sandbox])
        dispatcher.configure(["shop": [narrowed]], policy: RetryPolicy())
        await watched.rest()
        #expect(narrowed.links[.sandbox]?.flying.count == 2)
    }

    @Test func stoppingRecordsWhatWasInFlightAndSendsNoMore() async throws {
        let sent = try await send(20)
        let stopping = Task { await dispatcher.stop(grace: .seconds(8)) }
        await watched.rest()
        production.answerAll(.accepted)
        await stopping.value
        #expect(production.flying.isEmpty)
        #expect(try await test.notification(sent).counts.accepted == 4)
    }
}
