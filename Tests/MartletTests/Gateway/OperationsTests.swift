import Basics
import Cryptography
import EventLoop
import Foundation
import HTTP
import JSON
import Networking
import Testing

@Loop
struct OperationsTests {
    @Loop
    final class Receiver: AsyncHandler {
        private(set) var calls: [Request] = []
        let done = Signal()

        func respond(to request: Request) async -> Response {
            calls.append(request)
            guard calls.count > 1 else { return Response(status: 307, headers: [Header("location", "/elsewhere")]) }
            done.raise()
            return .noContent
        }

        func screen(_ request: Request) -> Response? { nil }
        func response(for refusal: Refusal) -> Response { Response(status: refusal.status) }
    }

    private func run(_ gateway: TestGateway, _ words: String...) async throws -> (status: Int32, output: String) {
        let variables = [
            "MARTLET_URL": "http://\(gateway.address)", "MARTLET_KEY": TestGateway.adminKey, "MARTLET_APP": "shop",
        ]
        return await (try Program(Program.martlet, words, variables: variables)).finish()
    }

    @Test func aWebhookIsSignedRetriedAndNeverRedirected() async throws {
        let (receiver, listener, secret) = (
            Receiver(), try Listener(on: SocketAddress(ip: .loopback, port: 0)), randomBytes(32)
        )
        _ = try Server(
            listener: listener, tls: nil, limits: ServerLimits(), handler: receiver, clock: ManualClock(),
            logger: quietLogger)
        let hook =
            #"webhooks: [{url: "http://\#(listener.address)/hook?k=hidden", secret: "whsec_\#(Base64.encode(secret))", events: delivery.failed}]"#
        try await TestGateway.run(app: hook) { gateway in
            try gateway.rule(#"{"reason":"BadTopic"}"#)
            let sent = try await gateway.send()
            await receiver.done.wait(atMost: .seconds(60), on: SystemClock())
            let call = try #require(receiver.calls.last)
            #expect(
                receiver.calls.map(\.target) == ["/hook?k=hidden", "/hook?k=hidden"])
            #expect(receiver.calls[0].headers["webhook-id"] == call.headers["webhook-id"])
            let signed =
                "\(call.headers["webhook-id"] ?? "").\(call.headers["webhook-timestamp"] ?? "").".utf8 + call.body
            #expect(
                call.headers["webhook-signature"] == "v1,"
                    + Base64.encode(Digest(authenticating: signed, key: secret).bytes))
            #expect(try JSON(parsing: call.body)["data"] == sent["deliveries/0"])
            #expect(
                gateway.log.lines.withLock {
                    $0.contains { $0.contains("webhook is failing") } && !$0.contains { $0.contains("hidden") }
                })
        }
    }

    @Test func statsMetricsAndTheLogTellOfARequest() async throws {
        try await TestGateway.run { gateway in
            try await gateway.send(to: #"{"tokens":["\#(token(1))"],"users":["nobody"]}"#)
            let stats = try await gateway.call("GET", "stats?step=1h")
            #expect(
                stats["totals/accepted"] == .integer(1) && stats["reasons"]?.column("reason") == ["NoActiveDevice"]
                    && stats["items"]?.elements?.count == 25)
            #expect(try await gateway.call("GET", "stats?step=1m&since=2020-01-01T00:00:00Z").status == 422)
            #expect(
                try await gateway.call("GET", "/metrics").body.holds(
                    #"martlet_deliveries_total{app="shop",provider="apns",status="accepted"} 1"#))
            let id = try #require(
                await gateway.call("DELETE", "users/secret-name", key: "wrong").headers["x-request-id"])
            let line = gateway.log.lines.withLock { $0.first { $0.contains(id) } }
            #expect(line?.contains(#"/users/{user}" status=401"#) == true)
        }
    }

    /// Over the body limit and the flow-control window, in both directions and both versions of HTTP.
    @Test func aLargeFileStreamsInAndOut() async throws {
        try await TestGateway.run { gateway in
            let padding = String(repeating: "x", count: 2000)
            let file = "token,user,note\n" + (0..<2500).map { "\(token($0)),=u\($0),\(padding)\n" }.joined()
            let result = try await gateway.call("POST", "devices/import", file)
            #expect(result["created"] == .integer(2500) && result["ignored_columns"]?.text == #"["note"]"#)
            #expect(
                try await gateway.call("POST", "devices/import", "no header\n" + file.dropFirst(5)).text("code")
                    == "invalid_file")

            let exported = try await gateway.call("GET", "devices?format=csv").body
            #expect(try await run(gateway, "export").output.utf8.count == exported.count)
            let moved = try await run(
                gateway, "import", gateway.folder.write("devices.csv", exported), "--app", "other")
            #expect(moved.status == 0 && moved.output.contains("2500 created"))
            #expect(
                try await gateway.call("GET", "/v1/apps/other/devices?user=%3Du7").text("items/0/token") == token(7))
            #expect(
                try await run(gateway, "import", gateway.folder.write("large.csv", file), "--key", "wrong").output
                    .contains("not known"))
        }
    }

    @Test func theCommandLineSendsFollowsAndDefusesText() async throws {
        try await TestGateway.run { gateway in
            try await gateway.register(1, #""user":"a\u009b31m\u202e""#)
            #expect(
                try await run(gateway, "send", "--token", token(1), "--title", "T", "--data", #"{"n":1.50}"#).status
                    == 0)
            #expect(gateway.simulator.inbox.map(\.text) == [#"{"aps":{"alert":{"title":"T"}},"n":1.50}"#])
            for words in [("devices", "--limit=5"), ("logs", "--since=1h"), ("logs", "--json")] {
                #expect(try await run(gateway, words.0, words.1).output.contains(#"a\u009b31m\u202e"#))
            }
            let follower = try Program(
                Program.martlet,
                ["logs", "--follow", "--app=shop", "--url=http://\(gateway.address)", "--key", TestGateway.adminKey])
            await follower.read(until: "accepted")
            let later = try await run(gateway, "send", "--user", "nobody", "--body", "B", "--delay", "600")
            #expect(later.status == 0 && later.output.contains("is scheduled for 2"))
            let missed = try await run(gateway, "send", "--user", "nobody", "--body", "B")
            #expect(missed.status == 1 && missed.output.contains("No active device"))
            #expect(await follower.read(until: "skipped").ranges(of: "accepted").count == 1)
            #expect(try await run(gateway, "send", "--body", "B").status == 2)
        }
    }

    @Test func aBackupTakenUnderLoadRestoresAndSends() async throws {
        try await TestGateway.run { gateway in
            try await gateway.register(1, #""user":"u""#)
            try gateway.rule(#"{"action":"stall","token":"\#(token(1))"}"#)
            let waiting = try await gateway.enqueue(to: #"{"users":["u"]}"#)
            let load = Task {
                for _ in 0..<5000 where !Task.isCancelled {
                    try await gateway.send(to: #"{"tokens":["\#(token(2))"]}"#)
                }
            }
            let (database, copy) = (gateway.folder.path + "/martlet.db", gateway.folder.path + "/copy.db")
            #expect(try await run(gateway, "backup", "--config", gateway.configurationPath, copy).status == 0)
            #expect(try await run(gateway, "backup", "--config", gateway.configurationPath, copy).status == 1)
            load.cancel()
            try await load.value
            let lost = try await gateway.register(3).text("id") ?? ""
            gateway.simulator.clearRules()
            await gateway.stop()

            try FileManager.default.removeItem(atPath: database)
            try FileManager.default.moveItem(atPath: copy, toPath: database)
            gateway.simulator.clearInbox()
            try await gateway.start()
            #expect(try await waiting.finished()["counts/accepted"] == .integer(1))
            #expect(gateway.simulator.inbox.contains { $0.token == token(1) })
            try await gateway.register(4)
            #expect(try await gateway.call("GET", "devices/" + lost).status == 404)
        }
    }
}
