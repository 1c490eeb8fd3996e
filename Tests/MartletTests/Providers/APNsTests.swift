import Basics
import JSON
import Model
import ProviderSupport
import Testing

@testable import APNs

struct APNsTests {
    private func render(_ fields: String) throws -> (payload: String, headers: [String: String]) {
        let renderer = PayloadRenderer(bundleID: "com.example.shop", attachmentKey: ["data", "attachment-url"])
        let rendering = try renderer.render(
            Message(reading: json("{\(fields)}")),
            in: RenderContext(
                notification: NotificationID(number: 1), dueAt: Timestamp(milliseconds: 1_799_999_000_000),
                expiresAt: Timestamp(milliseconds: 1_800_000_000_999)))
        return (
            String(utf8: rendering.payload),
            Dictionary(uniqueKeysWithValues: rendering.headers.map { ($0.name, $0.value) })
        )
    }

    /// Each of these has the fields that grow most on their way to Apple.
    @Test(arguments: [
        #""interruption_level":"passive","relevance_score":1,"content_available":true,"sound":{"name":"s","critical":true}"#,
        #""live_activity":{"event":"start","state":{},"attributes_type":"A","attributes":{}},"sound":"s""#,
    ])
    func aRequestThatSurelyFitsIsFarFromTheLimit(fields: String) throws {
        let renderer = PayloadRenderer(bundleID: "com.example.shop", attachmentKey: [])
        let numbers = Array(repeating: "1", count: 100).joined(separator: ",")
        let lines = ["title", "subtitle", "body"].map { #""\#($0)_key":"K","\#($0)_args":[\#(numbers)]"# }
        func request(padding: Int) -> String {
            (lines + [fields, #""track":true,"link":"\#(String(repeating: "a", count: padding))""#]).joined(
                separator: ",")
        }
        let padding = try #require(
            (0..<4096).first {
                try !renderer.surelyFits(Submission(reading: json(#"{"to":{"all":true},\#(request(padding: $0))}"#)))
            })
        #expect(padding > 0)
        #expect(try render(request(padding: padding)).payload.utf8.count < 3500)
    }

    @Test(arguments: [
        (#""title":"T","subtitle":"S","body":"B""#, #"{"aps":{"alert":{"title":"T","subtitle":"S","body":"B"}}}"#),
        (
            #""badge":0,"sound":"a.caf","category":"c","thread_id":"t""#,
            #"{"aps":{"badge":0,"sound":"a.caf","category":"c","thread-id":"t"}}"#
        ),
        (
            #""attachment_url":"https://x/y","link":"a://b","data":{"z":1.0,"a":null}"#,
            #"{"aps":{"mutable-content":1},"z":1.0,"a":null,"data":{"attachment-url":"https://x/y"},"link":"a://b"}"#
        ),
        (
            #""body_key":"B","body_args":["a",2],"sound":{"name":"x"},"interruption_level":"time_sensitive""#,
            #"{"aps":{"alert":{"loc-key":"B","loc-args":["a","2"]},"sound":"x","interruption-level":"time-sensitive"}}"#
        ),
        (
            #""apns":{"payload":{"aps":{}}},"track":true"#,
            #"{"aps":{},"martlet":{"id":"\#(NotificationID(number: 1))"}}"#
        ),
        (
            #""live_activity":{"event":"update","state":{"a":1}},"title_key":"T","body":"B","sound":"s","relevance_score":50"#,
            #"{"aps":{"timestamp":1799999000,"event":"update","content-state":{"a":1},"alert":{"title":{"loc-key":"T","loc-args":[]},"body":"B","sound":"s"},"relevance-score":50}}"#
        ),
        (#""push_type":"background""#, #"{"aps":{"content-available":1}}"#),
        (
            #""body":"B","track":true"#,
            #"{"aps":{"alert":{"body":"B"},"mutable-content":1},"martlet":{"id":"\#(NotificationID(number: 1))"}}"#
        ),
        (
            #""apns":{"payload":{"aps":{"alert":"B"}}},"track":true"#,
            #"{"aps":{"alert":"B","mutable-content":1},"martlet":{"id":"\#(NotificationID(number: 1))"}}"#
        ),
        (#""badge":1,"track":true"#, #"{"aps":{"badge":1},"martlet":{"id":"\#(NotificationID(number: 1))"}}"#),
        (#""apns":{"payload":{ "n": 1.50, "aps": {} }}"#, #"{"n":1.50,"aps":{}}"#),
    ])
    func payloads(fields: String, expected: String) throws { #expect(try render(fields).payload == expected) }

    @Test(arguments: [
        (#""body":"B""#, "alert com.example.shop 10 -"),
        (#""body":"B","priority":"low","ttl":5"#, "alert com.example.shop 1 1800000000"),
        (#""content_available":true,"priority":"high","ttl":0"#, "background com.example.shop 5 0"),
        (#""content_available":true,"priority":"low""#, "background com.example.shop 5 -"),
        (#""content_available":true,"badge":1"#, "alert com.example.shop 10 -"),
        (#""apns":{"payload":{"aps":{"content-available":1}}}"#, "background com.example.shop 5 -"),
        (#""push_type":"voip""#, "voip com.example.shop.voip 10 0"),
        (#""push_type":"voip","apns":{"topic":"a.voip"}"#, "voip a.voip 10 0"),
        (
            #""apns":{"payload":{"aps":{"content-state":{}}}}"#,
            "liveactivity com.example.shop.push-type.liveactivity 10 -"
        ),
    ])
    func headers(fields: String, expected: String) throws {
        let headers = try render(fields).headers
        #expect(
            ["push-type", "topic", "priority", "expiration"].map { headers["apns-" + $0] ?? "-" }.joined(separator: " ")
                == expected)
    }

    @Test(arguments: [("alert", 4096), ("voip", 5120)])
    func sizeIsMeasuredToTheByte(type: String, limit: Int) throws {
        let fields = {
            #""push_type":"\#(type)","data":{"a":"\#(String(repeating: "x", count: limit - 19 + $0))\u00e9"}"#
        }
        #expect(try render(fields(0)).payload.utf8.count == limit)
        #expect(problem { try render(fields(1)) }?.detail.contains("\(limit + 1) bytes; the limit is \(limit)") == true)
    }

    @Test func dataCannotOverwriteTheAttachment() {
        #expect(problem { try render(#""attachment_url":"https://x","data":{"data":1}"#) }?.pointer == "/data/data")
    }

    /// Every reason that Apple documents or is known to send.
    static let table: [(status: Int, reasons: String, meaning: APNsResponse.Meaning)] = [
        (400, "BadDeviceToken", .plain(.tokenUnknown)),
        (
            400, "DeviceTokenNotForTopic BadCollapseId BadExpirationDate BadMessageId BadPriority InvalidPushType",
            .plain(.rejected)
        ),
        (
            400, "DuplicateHeaders MissingDeviceToken MissingTopic PayloadEmpty BadTopic TopicDisallowed",
            .plain(.rejected)
        ),
        (
            400, "FeatureNotEnabled BroadcastFeatureNotEnabled ChannelNotRegistered BadChannelId MissingChannelId",
            .plain(.rejected)
        ),
        (400, "MissingPushType BadRequestParams BadRequestPayload CannotCreateChannelConfig", .plain(.rejected)),
        (400, "IdleTimeout", .reconnect(.retry())),
        (403, "ExpiredProviderToken InvalidProviderToken", .providerTokenRefused),
        (403, "MissingProviderToken BadCertificate TopicMismatch", .reconnect(.credentialRefused)),
        (
            403, "BadEnvironmentKeyIdInToken BadEnvironmentKeyInToken BadCertificateEnvironment",
            .reconnect(.wrongEnvironment)
        ),
        (403, "UnrelatedKeyIdInToken", .reconnect(.retry())), (403, "Forbidden", .plain(.rejected)),
        (404, "BadPath", .plain(.rejected)),
        (405, "MethodNotAllowed", .plain(.rejected)),
        (410, "Unregistered ExpiredToken", .plain(.tokenGone(since: nil))),
        (413, "PayloadTooLarge", .plain(.rejected)), (429, "TooManyRequests", .plain(.retry())),
        (429, "TooManyProviderTokenUpdates", .reconnect(.retry())),
        (500, "InternalServerError", .plain(.serverError)),
        (503, "ServiceUnavailable", .plain(.serverError)), (503, "Shutdown", .reconnect(.retry())),
    ]

    @Test func everyReasonHasItsMeaningAndAHintOfItsOwn() {
        for (status, reasons, meaning) in Self.table {
            for reason in reasons.split(separator: " ").map(String.init) {
                #expect(
                    APNsResponse(status: status, body: (["reason": .string(reason)] as JSON).bytes).meaning == meaning,
                    "\(reason)")
                #expect(
                    APNsHints.hint(reason: reason, status: status) != APNsHints.hint(reason: "Unheard", status: status),
                    "\(reason)")
            }
        }
    }

    @Test func anUnknownAnswerGoesByItsStatus() {
        let gateway = APNsResponse(status: 502, body: Array("<html>".utf8))
        #expect(gateway.reason == "HTTP502" && gateway.meaning == .plain(.serverError))
        let novel = APNsResponse(status: 403, body: Array(#"{"reason":"Novel"}"#.utf8))
        #expect(novel.reason == "Novel" && novel.meaning == .plain(.rejected))
    }

    @Test func onlyAFreshTokensRefusalBlamesTheKey() {
        var suspicion = TokenSuspicion()
        let (first, second) = (suspicion.nextSerial(), suspicion.nextSerial())
        #expect(suspicion.refused(serial: first) == .replaceAllTokens)
        #expect(suspicion.refused(serial: second) == .retry)
        #expect(suspicion.refused(serial: suspicion.nextSerial()) == .blameCredential)
        let good = suspicion.nextSerial()
        suspicion.accepted(serial: good)
        #expect(suspicion.refused(serial: good) == .replaceAllTokens)
    }
}
