import Basics
import Domain
import EventLoop
import HTTP
import JSON
import Testing

@testable import FCM

@Loop
struct FCMTests {
    private let android = #"{"tokens":["\#(androidToken(1))"],"provider":"fcm"}"#

    @Test(arguments: [
        (
            #""title":"T","subtitle":"S","body_key":"B","body_args":[1],"attachment_url":"https://x","badge":2,"collapse_id":"c","ttl":60"#,
            #"{"notification":{"title":"T","image":"https://x"},"android":{"priority":"HIGH","ttl":"60s","collapse_key":"c","notification":"#
                + #"{"body_loc_key":"B","tag":"c","body_loc_args":["1"],"notification_count":2}}}"#
        ),
        (
            #""content_available":true,"data":{"a":"x","b":[1.0],"c":null},"link":"l","ttl":2592000"#,
            #"{"data":{"a":"x","b":"[1.0]","c":"null","link":"l"},"android":{"priority":"NORMAL","ttl":"2419200s"}}"#
        ),
        (
            #""body":"B","sound":"a","android":{"sound":"b","notification_priority":"max","direct_boot_ok":true}"#,
            #"{"notification":{"body":"B"},"android":{"priority":"HIGH","direct_boot_ok":true,"notification":"#
                + #"{"sound":"b","notification_priority":"PRIORITY_MAX"}}}"#
        ),
        (
            #""body":"B","encrypt":true,"ttl":0"#,
            #"{"data":{"martlet":"{\"sealed\":\"\#(String(repeating: "A", count: 124))\"}"},"android":{"priority":"HIGH","ttl":"0s"}}"#
        ),
    ])
    func messages(fields: String, expected: String) throws {
        let message = try Message(reading: json("{\(fields)}"))
        let context = RenderContext(
            notification: NotificationID(number: 1), dueAt: .distantPast,
            expiresAt: message.lifetime.deadline(from: .distantPast))
        #expect(String(utf8: try MessageRenderer.render(message, in: context)) == #"{"message":\#(expected)}"#)
    }

    @Test(arguments: [
        (
            400, #""message":"The registration token is not a valid FCM registration token""#, "",
            Answer.Verdict.tokenUnknown
        ),
        (400, #""details":[{"fieldViolations":[{"field":"message.token"}]}]"#, "", .tokenUnknown),
        (400, #""message":"Invalid data key: registration token""#, "", .rejected),
        (404, #""status":"NOT_FOUND""#, "", .rejected),
        (401, #""details":[{"@type":"x.FcmError","errorCode":"THIRD_PARTY_AUTH_ERROR"}]"#, "", .rejected),
        (429, "", "", .retry(atLeast: .seconds(60))), (503, "", "", .retry(atLeast: .seconds(10))),
        (429, "", "2", .retry(atLeast: .seconds(2))),
        (503, "", "Thu, 01 Jan 1970 00:02:00 GMT", .retry(atLeast: .minutes(2))),
        (503, "", "9223372036854775807", .retry(atLeast: .days(1))),
    ])
    func answers(status: Int, error: String, retryAfter: String, expected: Answer.Verdict) {
        let response = Response(
            status: status, headers: [Header("retry-after", retryAfter)], body: Array(#"{"error":{\#(error)}}"#.utf8))
        #expect(
            FCMResponse(response, now: .distantPast).verdict(retryWait: .seconds(10), quotaWait: .seconds(60))
                == expected)
    }

    @Test func theAccessTokenIsSharedAndRenewedEarly() async throws {
        let clock = ManualClock()
        try await TestGateway.run(clock: clock, top: "limits: {idle_timeout: 1d}") { gateway in
            try await gateway.send(to: #"{"tokens":\#(list((0..<50).map(androidToken))),"provider":"fcm"}"#)
            #expect(gateway.simulator.google.loginCount == 1)
            clock.advance(by: .minutes(56))
            try await gateway.send(to: android)
            try await gateway.poll("/healthz") { _ in gateway.simulator.google.loginCount == 2 }
            #expect(gateway.simulator.inbox.allSatisfy { $0.rejection == nil })
        }
    }

    @Test func aRefusedAccessTokenIsRenewedOnce() async throws {
        try await TestGateway.run { gateway in
            try await gateway.send(to: android)
            gateway.simulator.google.revokeAccessTokens()
            #expect(try await gateway.send(to: android)["deliveries/0/attempts"] == .integer(2))
            #expect(gateway.simulator.google.loginCount == 2)
        }
    }

    @Test func whatFCMCannotCarryFailsOnlyAndroid() async throws {
        try await TestGateway.run { gateway in
            try await gateway.register(1, #""user":"u""#)
            let device = #"{"token":"\#(androidToken(1))","provider":"fcm","user":"u"}"#
            try await gateway.call("POST", "devices", device)
            #expect(
                try await gateway.call("POST", "/v1/apps/other/devices", device).text("code")
                    == "provider_not_configured")

            let (user, reserved) = (#"{"users":["u"]}"#, #""body":"B","data":{"from":"x"}"#)
            #expect(
                try await gateway.send(to: user, reserved)["deliveries"]?.column("reason").sorted() == [
                    "ReservedDataKey", "null",
                ])
            let run = try await gateway.call("POST", "notifications?dry_run=true", #"{"to":\#(user),\#(reserved)}"#)
            #expect(run.text("preview/fcm/error/pointer") == "/data/from")
            for only in [#""to":\#(android)"#, #""to":\#(user),"where":{"not":{"providers":["apns"]}}"#] {
                #expect(
                    try await gateway.call("POST", "notifications", "{\(only),\(reserved)}").text("pointer")
                        == "/data/from")
                #expect(
                    try await gateway.call("POST", "notifications", #"{\#(only),"push_type":"voip"}"#).text("pointer")
                        == "/push_type")
            }
            #expect(
                try await gateway.send(to: user, #""apns":{"payload":{"aps":{}}}"#)["deliveries"]?.column("provider")
                    == ["apns"])
        }
    }
}
