import Basics
import EventLoop
import Foundation
import JSON
import Testing

@Loop
struct NotificationTests {
    @Test func aChannelIsCreatedUsedAndDeleted() async throws {
        try await TestGateway.run { gateway in
            let channel = try await gateway.call("POST", "channels", #"{"environment":"sandbox"}"#)
            let (id, appleID) = (try #require(channel.text("id")), channel.text("channel_id"))
            #expect(try await gateway.call("GET", "channels")["items"] == .array([channel.json]))
            #expect(try await gateway.call("GET", "/v1/apps/other/channels/" + id).status == 404)

            let update =
                #""live_activity":{"event":"update","state":{"text":"\#(String(repeating: "x", count: 4900))"}}"#
            let sent = try await gateway.send(to: #"{"channel":"\#(id)"}"#, update)
            let push = try #require(gateway.simulator.inbox.last)
            #expect(sent.text("deliveries/0/status") == "accepted" && push.environment == .sandbox)
            #expect(
                push.token == appleID && push.headers["apns-expiration"] == "0" && push.headers["apns-topic"] == nil)

            func refusal(_ fields: String) async throws -> String? {
                try await gateway.call("POST", "notifications", #"{"to":{"channel":"\#(id)"},\#(fields)}"#).text(
                    "pointer")
            }
            #expect(try await refusal(update + #","ttl":60"#) == "/ttl")
            #expect(try await refusal(#""body":"Hi""#) == "/to/channel")
            try await gateway.send(
                #""body":"Hi","live_activity":{"event":"start","state":{},"attributes":{},"attributes_type":"T","channel":"\#(id)"}"#
            )
            #expect(gateway.simulator.inbox.last?.json?[path: "aps/input-push-channel"]?.string == appleID)

            #expect(try await gateway.call("DELETE", "channels/" + id).status == 204)
            #expect(try await refusal(update) == "/to/channel")
            gateway.simulator.keys = []
            #expect(
                try await gateway.call("POST", "channels").text("detail")?.hasPrefix("InvalidProviderToken") == true)
        }
    }

    @Test func aRetryKeepsTheActivitysTimestamp() async throws {
        let clock = ManualClock()
        try await TestGateway.run(clock: clock) { gateway in
            try gateway.rule(#"{"reason":"TooManyRequests","times":1}"#)
            try await gateway.enqueue(#""live_activity":{"event":"update","state":{}}"#)
            try await gateway.poll("deliveries?status=queued") { $0["items/0/attempts"] == .integer(1) }
            clock.advance(by: .seconds(5))
            await gateway.arrivals(2)
            #expect(Set(gateway.simulator.inbox.map(\.text)).count == 1)
        }
    }

    @Test func aScheduleFiresByItsCronLine() async throws {
        let clock = ManualClock()
        try await TestGateway.run(clock: clock) { gateway in
            let notification = #"{"to":{"tokens":["\#(token(1))"]},"body":"Tick"}"#
            let schedule = try await gateway.call(
                "POST", "schedules", #"{"cron":"* * * * *","notification":\#(notification)}"#)
            #expect(try await gateway.call("GET", "schedules")["items/0/notification"]?.text == notification)
            clock.advance(by: .minutes(1))
            await gateway.arrivals(1)
            #expect(try await gateway.call("DELETE", "schedules/" + (schedule.text("id") ?? "")).status == 204)
            let late = #"{"every":5,"notification":{"to":{"all":true},"body":"B","delay":1}}"#
            #expect(try await gateway.call("POST", "schedules", late).text("pointer") == "/notification/delay")
        }
    }

    @Test func anOversizeLanguageIsNamed() async throws {
        try await TestGateway.run { gateway in
            let body =
                #"{"to":{"all":true},"body":"B","localized":{"de":{"body":"B"},"ja":{"body":"\#(String(repeating: "あ", count: 1400))"}}}"#
            let reply = try await gateway.call("POST", "notifications", body)
            #expect(reply.text("code") == "payload_too_large" && reply.text("pointer") == "/localized/ja")
        }
    }

    @Test func theLogTellsThatAlertsWereDeniedThen() async throws {
        try await TestGateway.run { gateway in
            let device = try await gateway.register(1, #""settings":{"authorization":"denied","sound":"disabled"}"#)
            try await gateway.send()
            #expect(try await gateway.send(#""content_available":true"#)["deliveries/0/hint"] == .null)
            let patched = try await gateway.call(
                "PATCH", "devices/" + (device.text("id") ?? ""), #"{"settings":{"authorization":"authorized"}}"#)
            #expect(
                patched["settings"]?.text == #"{"authorization":"authorized","alert":null,"sound":false,"badge":null}"#)
            try await gateway.send()
            #expect(
                try await gateway.call("GET", "deliveries")["items"]?.column("hint").map { $0.contains("denied") } == [
                    false, false, true,
                ])
        }
    }

    /// Runs every `curl` of a page against the gateway, in order.
    @Test(arguments: [
        ("README.md", 1), ("docs/devices.md", 0), ("docs/android.md", 2), ("docs/sending.md", 1),
        ("docs/guides/rich-pushes.md", 1),
        ("docs/guides/actions.md", 1), ("docs/guides/calls.md", 2),
        ("docs/guides/live-activities.md", 3), ("docs/guides/ui-tests.md", 1),
    ])
    func theManualsRequestsWork(page: String, pushes: Int) async throws {
        let text = try String(contentsOfFile: projectRoot + "/" + page, encoding: .utf8).replacing("\\\n", with: "")
        let requests = text.matches(of: /curl '?localhost:8080\/v1\/apps\/demo\/([^' ]+)[^\n]*? -d '([^']+)'/)
        try await TestGateway.run { gateway in
            try await gateway.register(1, #""user":"u42","topics":["uitest-7f3a"]"#)
            var channel = ""
            for request in requests {
                let reply = try await gateway.call(
                    "POST", String(request.1), String(request.2).replacing("c_…", with: channel))
                #expect(reply.status < 300, "\(reply.json.text)")
                if request.1 == "channels" { channel = reply.text("id") ?? "" }
            }
            await gateway.arrivals(pushes)
            #expect(!requests.isEmpty && gateway.simulator.inbox.allSatisfy { $0.rejection == nil })
        }
    }
}
