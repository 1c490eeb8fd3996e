import Basics
import EventLoop
import JSON
import Testing

/// The commands that are clients of a running gateway.
@Loop
struct RemoteCommandTests {
    private func martlet(_ line: String, _ gateway: TestGateway, zone: String = "UTC") async throws -> (
        status: Int32, output: String
    ) {
        let variables = [
            "MARTLET_URL": "http://\(gateway.address)", "MARTLET_KEY": TestGateway.adminKey, "MARTLET_APP": "shop",
            "TZ": zone,
        ]
        return try await Program(Program.martlet, line.split(separator: " ").map(String.init), variables: variables)
            .finish()
    }

    @Test func aCampaignIsSentPausedFoundAndCancelled() async throws {
        try await TestGateway.run { gateway in
            let sent = try await martlet(
                #"send --all --title Sale --label sale --delay 2h --ttl 1h --where {"tags":{"plan":"pro"}} --json"#,
                gateway)
            let id = try #require(json(sent.output)["id"]?.string)
            let request = try await gateway.call("GET", "notifications/" + id)
            #expect(request["request/ttl"] == .integer(3600) && request.text("request/where/tags/plan") == "pro")

            #expect(try await martlet("pause " + id, gateway).output.contains("is paused"))
            let list = try await martlet("notifications --broadcast --sent-by admin --since 2020-01-01", gateway)
            #expect(list.output.contains(id) && list.output.contains("Sale") && list.output.contains("paused"))
            #expect(try await martlet("resume " + id, gateway).output.contains("is scheduled for"))
            #expect(try await martlet("cancel --label sale", gateway).output == "Cancelled 1 notification.\n")
            for wrong in [
                "cancel", "pause", "pause \(id) --all", "send --all --body x --ttl 1w", "logs --since yesterday",
            ] {
                #expect(try await martlet(wrong, gateway).status == 2, "\(wrong)")
            }
        }
    }

    @Test func aDateWithoutAnOffsetIsInTheMachinesZone() async throws {
        try await TestGateway.run { gateway in
            let day = (Timestamp.now() + .days(30)).description.prefix(10)
            let line = "send --all --body Hi --send-at \(day)T09:00"
            let sent = try await martlet(line, gateway, zone: "Asia/Tokyo")
            #expect(sent.output.contains("\(day)T00:00:00.000Z"))
            #expect(try await martlet(line, gateway, zone: "Nowhere/Land").status == 2)
        }
    }

    @Test func theStatusFailsWhileAnAppIsPaused() async throws {
        try await TestGateway.run { gateway in
            try await gateway.register(1)
            let well = try await martlet("status", gateway)
            #expect(well.status == 0 && well.output.contains("1 active, 0 retired"))
            #expect(try await martlet("pause --all", gateway).status == 0)
            let paused = try await martlet("status", gateway)
            #expect(paused.status == 1 && paused.output.contains("shop: paused"))
            #expect(try await martlet("reload", gateway).status == 0)
            #expect(try await gateway.call("GET", "/v1/audit").text("items/0/action") == "reload")
        }
    }

    @Test func aUserIsShownExportedAndErasedOnlyWithAYes() async throws {
        try await TestGateway.run { gateway in
            try await gateway.register(1, #""user":"-a/b""#)
            try await gateway.send(to: #"{"users":["-a/b"]}"#, #""title":"Paid\u001b[2J""#)
            let shown = try await martlet("user show -- -a/b", gateway).output
            #expect(shown.contains("Paid") && shown.contains("accepted") && !shown.contains("\u{1b}"))
            let exported = try await martlet("user export -- -a/b", gateway).output
            #expect(try json(exported)["deliveries"]?.elements?.count == 1)
            #expect(try await martlet("user erase -- -a/b", gateway).status == 2)
            #expect(try await martlet("user erase --yes -- -a/b", gateway).status == 0)
            #expect(try await martlet("user show -- -a/b", gateway).status == 1)
        }
    }
}
