import Basics
import Model
import Testing

struct ValueTests {
    @Test func idsKeepTheirSpellingAndTheirKind() {
        #expect(NotificationID(number: 1).description == "n_9e3779b97f4b")
        for number in [1, 2, 12345, 1 << 47] {
            #expect(DeviceID(DeviceID(number: number).description)?.number == number)
        }
        #expect(["n_9e3779b97f4b", "d_9e3779b97f4", "d_+e3779b97f4b", "1"].allSatisfy { DeviceID($0) == nil })
    }

    @Test func referencesAreDistinctUUIDs() {
        let references = (1...2000).flatMap { id in [1, 2].map { PushReference(push: id, salt: $0).description } }
        #expect(Set(references).count == 4000)
        #expect(
            references.prefix(50).allSatisfy {
                $0.wholeMatch(of: /[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}/) != nil
            })
    }

    @Test func namesDifferByTheirBytes() throws {
        #expect(try Audience(reading: json(#"{"users":["\u00e9","e\u0301","\u00e9",7,"7"]}"#)).users.count == 3)
    }

    @Test(arguments: [
        ("news.*", "news.sport", true), ("news.*", "news", false), ("*", "x", true), ("a*b*c", "aXbXbXc", true),
        ("a?", "abc", false), ("caf?", "café", true), ("[ab]\\", "[ab]\\", true), ("[ab]", "a", false),
        ("*a*a*a*a*a*b", String(repeating: "a", count: 256), false),
    ])
    func globs(pattern: String, name: String, matches: Bool) {
        #expect(Glob(pattern).matches(name) == matches)
    }

    @Test(arguments: [
        (#""titel":"x""#, "/titel", "title"), (#""body":1"#, "/body", "must be a string, not a number"),
        (#""body":"a","body":"b""#, "/body", "twice"),
        (#""badge":1.5"#, "/badge", "whole number"), (#""badge":1e999"#, "/badge", "whole number"),
        (#""ttl":1900000000"#, "/ttl", "Unix time"),
        (#""ttl":"60""#, "/ttl", "not a string"), (#""expires_at":86400"#, "/expires_at", "RFC 3339"),
        (#""ttl":1,"expires_at":"2099-01-01T00:00:00Z""#, "/expires_at", "not both"),
        (#""data":{"aps":1}"#, "/data/aps", "writes itself"),
        (#""link":"a","data":{"link":"b"}"#, "/data/link", "link field"),
        (#""apns":{"payload":{}},"title":"x""#, "/title", "whole payload"),
        (#""apns":{"payload":{"aps":[]}}"#, "/apns/payload/aps", "an object"),
        (#""apns":{"topic":"a b"}"#, "/apns/topic", "bundle id"),
        (#""body":"x","push_type":"background""#, "/push_type", "cannot have"),
        (#""priority":10"#, "/priority", "high, normal or low"),
        (#""collapse_id":"\#(String(repeating: "é", count: 33))""#, "/collapse_id", "66 bytes"),
        (#""collapse_id":"a\nb""#, "/collapse_id", "control"),
        (#""attachment_url":"ride.jpg""#, "/attachment_url", "https://"), (#""title":null"#, nil, "nothing to send"),
    ])
    func aWrongMessagePointsAtItsField(fields: String, pointer: String?, cause: String) {
        let found = problem { try Submission(reading: json(#"{"to":{"all":true},\#(fields)}"#)) }
        #expect(found?.pointer == pointer && found?.detail.contains(cause) == true, "\(found?.detail ?? "")")
    }

    @Test(arguments: [
        ("{}", "/to"), (#"{"users":[],"all":false}"#, "/to"), (#"{"users":"u1"}"#, "/to/users"),
        (#"{"users":["a",""]}"#, "/to/users/1"),
        (#"{"users":[1e3]}"#, "/to/users/0"), (#"{"devices":["7"]}"#, "/to/devices/0"),
        (#"{"tokens":["null"]}"#, "/to/tokens/0"),
    ])
    func aWrongAudienceNeverMeansEveryone(audience: String, pointer: String) {
        #expect(problem { try Submission(reading: json(#"{"to":\#(audience),"body":"Hi"}"#)) }?.pointer == pointer)
    }
}
