import Basics
import EventLoop
import JSON
import Model
import Testing

@testable import API
@testable import martlet

/// What every provider must do, against the simulator.
@Loop
struct ProviderContractTests {
    /// A provider's own words for each kind of answer.
    struct Words: CustomTestStringConvertible {
        let kind: ProviderKind
        let token: String
        let gone: String
        let busy: String
        let broken: String
        let refusal: String
        let forbidden: String

        var audience: String { #"{"topics":["\#(kind)"]}"# }
        var testDescription: String { kind.rawValue }
    }

    nonisolated static let providers = [
        Words(
            kind: .apns, token: token(1), gone: "Unregistered", busy: "TooManyRequests", broken: "InternalServerError",
            refusal: "BadTopic", forbidden: "BadCertificate"),
        Words(
            kind: .fcm, token: androidToken(1), gone: "UNREGISTERED", busy: "QUOTA_EXCEEDED", broken: "INTERNAL",
            refusal: "SENDER_ID_MISMATCH", forbidden: "PERMISSION_DENIED"),
    ]

    /// Browsers have their own tokens, and no refusal that pauses the route: each subscription has its own key.
    nonisolated static let all =
        providers + [
            Words(
                kind: .webpush, token: "", gone: "Gone", busy: "TooManyRequests", broken: "InternalServerError",
                refusal: "Forbidden", forbidden: "")
        ]

    /// With one device of that provider, which `audience` reaches.
    private func run(_ words: Words, clock: any Clock = SystemClock(), _ body: @Loop (TestGateway) async throws -> Void)
        async throws
    {
        let web = """
            webpush: {subject: "mailto:a@shop.example", key_file: simulator.key, ca_file: simulator.crt, hosts: 127.0.0.1}
            """
        try await TestGateway.run(clock: clock, app: web) { gateway in
            let address =
                words.kind == .webpush
                ? #""subscription":\#(gateway.simulator.webPush?.subscription().text ?? "")"#
                : #""token":"\#(words.token)""#
            try await gateway.call(
                "POST", "devices", #"{\#(address),"provider":"\#(words.kind)","topics":["\#(words.kind)"]}"#)
            try await body(gateway)
        }
    }

    private func health(_ reply: Reply, _ words: Words) -> JSON? {
        reply["health"]?.elements?.first { $0["provider"]?.string == words.kind.rawValue }
    }

    @Test(arguments: all)
    func aPassingFaultIsRetriedToOneOutcome(words: Words) async throws {
        try await run(words) { gateway in
            for (fault, attempts) in [
                (#""reason":"\#(words.busy)""#, 2), (#""reason":"\#(words.broken)""#, 2),
                (#""action":"disconnect""#, 2), (#""action":"refuse_stream""#, 1), (#""action":"goaway""#, 1),
            ] {
                try gateway.rule(#"{\#(fault),"times":1}"#)
                let deliveries = try await gateway.send(to: words.audience)["deliveries"]
                #expect(
                    deliveries?.column("status") == ["accepted"] && deliveries?.column("attempts") == ["\(attempts)"],
                    "\(fault)")
                #expect(deliveries?[path: "0/provider_id"]?.string != nil)
            }
        }
    }

    @Test(arguments: all)
    func onlyAGoneTokenRetiresItsDevice(words: Words) async throws {
        try await run(words) { gateway in
            for (reason, status) in [(words.refusal, "active"), (words.gone, "retired")] {
                try gateway.rule(#"{"reason":"\#(reason)","times":1}"#)
                let sent = try await gateway.send(to: #"{"all":true}"#)
                #expect(sent.text("deliveries/0/status") == "failed" && sent.text("deliveries/0/reason") == reason)
                #expect(sent.text("deliveries/0/hint")?.contains("Martlet know") == false)
                #expect(try await gateway.call("GET", "devices").text("items/0/status") == status)
            }
        }
    }

    @Test(arguments: providers)
    func aRefusedCredentialPausesAndLosesNothing(words: Words) async throws {
        try await run(words) { gateway in
            let (keys, googleKey) = (gateway.simulator.keys, gateway.simulator.google.key)
            let provider = try #require(gateway.node?.gateway.apps["shop"]?.provider(words.kind))
            (gateway.simulator.keys, gateway.simulator.google.key) = ([], nil)
            #expect(await provider.checkCredential(in: .production) != nil)
            let waiting = try await gateway.enqueue(to: words.audience)
            try await gateway.poll("/v1/apps/shop") { health($0, words)?["state"] == "paused" }

            try gateway.rule(#"{"reason":"\#(words.forbidden)"}"#)
            (gateway.simulator.keys, gateway.simulator.google.key) = (keys, googleKey)
            try await gateway.poll("/v1/apps/shop") { health($0, words)?["reason"]?.string == words.forbidden }
            gateway.simulator.clearRules()
            #expect(try await waiting.finished()["counts/accepted"] == .integer(1))
            #expect(await provider.checkCredential(in: .production) == nil)
        }
    }

    @Test(arguments: all)
    func aServerThatIsGoneShowsAsUnreachable(words: Words) async throws {
        try await run(words) { gateway in
            await gateway.simulatorServers[0].stop(grace: .zero)
            try await gateway.enqueue(to: words.audience)
            try await gateway.poll("/v1/apps/shop") { health($0, words)?["state"] == "unreachable" }
            #expect(try await gateway.call("GET", "deliveries?status=queued")["items/0/attempts"] == .integer(0))
        }
    }

    @Test(arguments: all)
    func aServerThatAnswersNothingShowsAsUnreachableUntilItAnswers(words: Words) async throws {
        let clock = ManualClock()
        try await run(words, clock: clock) { gateway in
            try gateway.rule(#"{"action":"stall","times":1}"#)
            let sent = try await gateway.enqueue(to: words.audience)
            await gateway.arrivals(1)
            clock.advance(by: .seconds(10))
            let reply = try await gateway.poll("/v1/apps/shop") { health($0, words)?["state"] == "unreachable" }
            #expect(health(reply, words)?["reason"] == "NoAnswer")
            try await gateway.poll("deliveries?status=queued") { $0.text("items/0/reason") == "Timeout" }
            clock.advance(by: .seconds(1))
            #expect(try await sent.finished()["counts/accepted"] == .integer(1))
            #expect(health(try await gateway.call("GET", "/v1/apps/shop"), words)?["state"] == "ok")
        }
    }

    @Test(arguments: all)
    func aServerThatBreaksEveryConnectionShowsAsUnreachable(words: Words) async throws {
        try await run(words) { gateway in
            try gateway.rule(#"{"action":"disconnect"}"#)
            let sent = try await gateway.enqueue(to: words.audience)
            try await gateway.poll("/v1/apps/shop") { health($0, words)?["reason"] == "NoAnswer" }
            gateway.simulator.clearRules()
            #expect(try await sent.finished()["counts/accepted"] == .integer(1))
        }
    }

    @Test(arguments: all)
    func whatIsPreviewedIsWhatIsSentAndTooMuchIsRefused(words: Words) async throws {
        try await run(words) { gateway in
            let fields = #""title":"é\"","link":"a://b","data":{"n":1.50}"#
            let run = try await gateway.call(
                "POST", "notifications?dry_run=true", #"{"to":\#(words.audience),\#(fields)}"#)
            try await gateway.send(to: words.audience, fields)
            #expect(
                gateway.simulator.inbox.last?.text.replacing(#","token":"\#(words.token)""#, with: "")
                    == run["preview/\(words.kind)/payload"]?.text)
            let long =
                #"{"to":\#(words.audience),"where":{"providers":["\#(words.kind)"]},"body":"\#(String(repeating: "x", count: 4096))"}"#
            #expect(try await gateway.call("POST", "notifications", long).text("code") == "payload_too_large")
        }
    }
}
