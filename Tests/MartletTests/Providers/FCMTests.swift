import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model
import ProviderSupport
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
        let message = try render(fields)
        #expect(JSON.object(message.members?.filter { $0.name != "apns" } ?? []).text == expected)
    }

    private func render(_ fields: String) throws -> JSON {
        let message = try Message(reading: json("{\(fields)}"))
        let context = RenderContext(
            notification: NotificationID(number: 1), dueAt: .distantPast,
            expiresAt: message.lifetime.deadline(from: .distantPast))
        return try #require(JSON(parsing: MessageRenderer.render(message, in: context))["message"])
    }

    @Test(arguments: [
        (
            #""title":"T","subtitle":"S","sound":"a","badge":2,"thread_id":"t","collapse_id":"c","ttl":60"#,
            #"{"headers":{"apns-push-type":"alert","apns-priority":"10","apns-expiration":"60","apns-collapse-id":"c"},"#
                + #""payload":{"aps":{"alert":{"title":"T","subtitle":"S"},"badge":2,"sound":"a","thread-id":"t"}}}"#
        ),
        (
            #""content_available":true,"priority":"high""#,
            #"{"headers":{"apns-push-type":"background","apns-priority":"5"},"payload":{"aps":{"content-available":1}}}"#
        ),
        (
            #""data":{"a":"b"}"#,
            #"{"headers":{"apns-push-type":"background","apns-priority":"5"},"payload":{"aps":{}}}"#
        ),
        (
            #""body":"B","attachment_url":"https://x""#,
            #"{"headers":{"apns-push-type":"alert","apns-priority":"10"},"#
                + #""payload":{"aps":{"alert":{"body":"B"},"mutable-content":1}},"fcm_options":{"image":"https://x"}}"#
        ),
        (
            #""body":"Secret","attachment_url":"https://x","encrypt":true"#,
            #"{"headers":{"apns-push-type":"alert","apns-priority":"10"},"#
                + #""payload":{"aps":{"alert":{"body":"You have a new notification."},"mutable-content":1}}}"#
        ),
    ])
    func anIPhoneGetsItsOwnBlock(fields: String, expected: String) throws {
        #expect(try render(fields)["apns"]?.text == expected)
    }

    @Test func whatIsTooLargeOnlyForAnIPhoneStillReachesAndroid() throws {
        let message = try render(#""body":"\#(String(repeating: "x", count: 4090))""#)
        #expect(message["notification"] != nil)
        #expect(message["apns"] == nil)
    }

    @Test(arguments: [
        ("google.x", true), ("gcm.notification.title", true), ("from", true), ("google_maps_url", false),
        ("gcm_id", false), ("gcm.other", false),
    ])
    func reservedKeys(key: String, isReserved: Bool) {
        #expect((problem { try render(#""data":{"\#(key)":"x"}"#) }?.code == "reserved_data_key") == isReserved)
    }

    @Test(arguments: [
        (#""vibrate_timings":["0.5s","2s"],"image":"https://x/y.png""#, nil),
        (#""light_settings":{"color":{"red":1,"alpha":"0.5"},"lightOnDuration":"1s","light_off_duration":"1s"}"#, nil),
        (#""vibrate_timings":["1s","500"]"#, "/android/vibrate_timings/1"),
        (#""vibrate_timings":["500ms"]"#, "/android/vibrate_timings/0"),
        (#""image":"cat.png""#, "/android/image"),
        (#""light_settings":{"color":{},"light_on_duration":"1s"}"#, "/android/light_settings/light_off_duration"),
        (##""light_settings":{"color":"#ff0000"}"##, "/android/light_settings/color"),
        (#""light_settings":{"color":{"red":255}}"#, "/android/light_settings/color/red"),
        (#""light_settings":{"colour":{}}"#, "/android/light_settings/colour"),
    ])
    func androidOptions(options: String, pointer: String?) {
        #expect(problem { try render(#""body":"B","android":{\#(options)}"#) }?.pointer == pointer)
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
        (429, "", "", .overQuota(wait: .seconds(60))), (503, "", "", .retry(atLeast: .seconds(10))),
        (429, "", "2", .overQuota(wait: .seconds(2))),
        (
            429, #""details":[{"reason":"RATE_LIMIT_EXCEEDED","metadata":{"consumer":"projects/1"}}]"#, "",
            .overQuota(wait: .seconds(60), isRoutes: true)
        ),
        (400, #""details":[{"fieldViolations":[{"field":"message.fid"}]}]"#, "", .tokenUnknown),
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

    @Test(arguments: [
        (#"{"error":{"message":"Gone"}}"#, "Gone"), ("<html>Bad gateway</html>", "<html>Bad gateway</html>"),
        (
            #"{"error":{"message":"Invalid","details":[{"fieldViolations":[{"field":"a.b","description":"Bad"}]}]}}"#,
            "a.b: Bad; Invalid"
        ),
        (
            #"{"error":{"message":"Bad","details":[{"fieldViolations":[{"field":"a.b","description":"Bad"}]}]}}"#,
            "a.b: Bad"
        ),
    ])
    func explanations(body: String, expected: String) {
        #expect(FCMResponse(Response(status: 400, body: Array(body.utf8)), now: .distantPast).explanation == expected)
    }

    @Test func aDetailIsOneShortLineWithoutTheToken() throws {
        let token = DeviceToken(stored: androidToken(1))
        #expect(providerDetail(" No such\n\(token.text) \u{1B}[0m", hiding: token) == #"No such <token> \u001b[0m"#)
        #expect(providerDetail(" \n") == nil)
        #expect(providerDetail(String(repeating: "é", count: 9000)) == String(repeating: "é", count: 254) + "…")
    }

    @Test func anInstallationIDGoesAsFID() async throws {
        try await TestGateway.run { gateway in
            try await gateway.send(to: #"{"tokens":["cMadeUpInstallation_-9"],"provider":"fcm"}"#)
            let message = try #require(gateway.simulator.inbox.last?.json?["message"])
            #expect(message["fid"] == "cMadeUpInstallation_-9")
            #expect(message["token"] == nil)
        }
    }

    @Test func theProvidersWordsReachTheLogAndTheHealth() async throws {
        try await TestGateway.run { gateway in
            try gateway.rule(#"{"reason":"SENDER_ID_MISMATCH","times":1}"#)
            #expect(try await gateway.send(to: android).text("deliveries/0/detail") == "Refused by the simulator")

            gateway.simulator.google.key = nil
            gateway.simulator.google.revokeAccessTokens()
            try await gateway.enqueue(to: android)
            let app = try await gateway.poll("/v1/apps/shop") { $0.text("health/2/reason") == "invalid_grant" }
            #expect(app.text("health/2/detail")?.hasPrefix("The assertion is not") == true)
            try await gateway.poll("deliveries?status=queued") { $0["items/0/detail"] == app["health/2/detail"] }
        }
    }

    @Test func aMalformedOptionFailsOnlyAndroid() async throws {
        try await TestGateway.run { gateway in
            try await gateway.register(1, #""user":"u""#)
            try await gateway.call("POST", "devices", #"{"token":"\#(androidToken(1))","provider":"fcm","user":"u"}"#)
            let fields = #""body":"B","android":{"vibrate_timings":["500"]}"#
            let sent = try await gateway.send(to: #"{"users":["u"]}"#, fields)
            #expect(sent["deliveries"]?.column("reason").sorted() == ["InvalidAndroidOption", "null"])
            let refused = try await gateway.call("POST", "notifications", #"{"to":\#(android),\#(fields)}"#)
            #expect(refused.text("code") == "invalid_android_option")
            #expect(gateway.simulator.inbox.map(\.provider) == ["apns"])
        }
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
