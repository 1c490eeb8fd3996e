import Basics
import JSON
import Model
import Testing

struct MessageTests {
    @Test(arguments: [
        (#""body":"B","delay":5,"send_at":"2027-01-05T09:00:00Z""#, "/send_at"),
        (#""body":"B","delay":1800000000"#, "/delay"),
        (#""body":"B","send_at":"2026-01-05T09:00:00Z""#, "/send_at"),
        (#""body":"B","local_time":"2026-01-05T09:00""#, "/local_time"),
        (#""body":"B","local_time":"2027-01-05T09:00Z""#, "/local_time"),
        (#""body":"B","time_zone":"UTC""#, "/time_zone"),
        (#""body":"B","delay":7200,"expires_at":"2027-01-01T01:00:00Z""#, "/expires_at"),
        (#""body":"B","local_time":"2027-01-05T09:00","time_zone":"Paris""#, "/time_zone"),
        (#""body_args":["a"]"#, "/body_args"), (#""localized":{"fr":{"body":"B"}}"#, "/localized"),
        (#""body":"B","localized":{"french":{}}"#, "/localized/french"),
        (#""body":"B","localized":{"fr-CA":{},"fr_ca":{}}"#, "/localized/fr_ca"),
        (#""body":"B","relevance_score":2"#, "/relevance_score"), (#""sound":{"volume":0.5}"#, "/sound/volume"),
        (#""body":"B","where":{"not":{"not":{}}}"#, "/where/not/not"), (#""body_key":"B","encrypt":true"#, "/body_key"),
        (#""live_activity":{"state":{}}"#, "/live_activity/event"),
        (#""live_activity":{"event":"update","activity":"a"}"#, "/live_activity/state"),
        (#""live_activity":{"event":"end","state":{}}"#, "/live_activity/activity"),
        (#""body":"B","live_activity":{"event":"start","state":{},"attributes":{}}"#, "/live_activity/attributes_type"),
        (#""live_activity":{"event":"start","state":{},"attributes":{},"attributes_type":"T"}"#, "/title"),
    ])
    func aContradictionPointsAtItsField(fields: String, pointer: String) {
        let found = problem {
            try Submission(reading: json(#"{"to":{"all":true},\#(fields)}"#)).message.checkTimes(
                now: time("2027-01-01T00:00:00Z"))
        }
        #expect(found?.pointer == pointer, "\(String(describing: found))")
    }

    @Test(arguments: [
        (#"{"payload":{"aps":{"event":"start","content-state":{}}}}"#, "/to/channel"),
        (#"{"payload":{"aps":{"event":"end","content-state":{}}},"topic":"com.other"}"#, "/apns/topic"),
    ])
    func aChannelTakesNeitherAStartNorATopic(apns: String, pointer: String) {
        #expect(
            problem { try Submission(reading: json(#"{"to":{"channel":"c_pAAAA"},"apns":\#(apns)}"#)) }?.pointer
                == pointer)
    }

    @Test func anIntervalHasNoZone() {
        let request = #"{"every":60,"time_zone":"UTC","notification":{"to":{"all":true},"body":"B"}}"#
        #expect(problem { try Recurrence(reading: json(request)) }?.pointer == "/time_zone")
    }

    @Test func whatWasRejectedAsATokenIsStoredAsNone() throws {
        let submission = try Submission(
            reading: json(#"{"to":{"tokens":[["\#(token(1))"],"\#(token(2))"]},"body":"B"}"#))
        #expect(try Audience(reading: JSON(parsing: submission.audienceJSON)).tokens.map(\.text) == [token(2)])
    }

    @Test(arguments: [
        (#""badge":3"#, false), (#""subtitle":"S""#, false), (#""badge":3,"data":{"a":1}"#, true),
        (#""body_key":"B""#, true),
    ])
    func androidGetsNoEmptyMessage(fields: String, isSent: Bool) throws {
        #expect(try Message(reading: json("{\(fields)}")).suits(.fcm) == isSent)
    }

    @Test(arguments: [
        ("fr-CA", "fr-CA"), ("FR_ca@calendar=x", "fr-CA"), ("fr-BE", "fr"), ("de", "plain"), ("pt", "pt-BR"),
        ("zh-Hant-HK", "zh-Hant"),
        ("zh_TW", "zh-Hant"), ("zh-Hans-CN", "zh-CN"), ("", "plain"),
    ])
    func theClosestLanguageIsChosen(locale: String, expected: String) throws {
        let entries = ["fr", "fr-CA", "pt-BR", "zh-Hant", "zh-CN"].map { #""\#($0)":{"body":"\#($0)"}"# }.joined(
            separator: ",")
        let message = try Message(reading: json(#"{"title":"T","body":"plain","localized":{\#(entries)}}"#))
        let alert = message.content.alert(in: message.language(for: Name(stored: locale)))
        #expect(alert.body.text == expected && alert.title.text == "T")
    }
}
