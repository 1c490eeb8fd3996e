import Basics
import HTTP
import JSON
import Model
import Testing

/// Locales, zones and texts as phones and other systems spell them.
struct EverydayTests {
    @Test(arguments: [
        ("zh_TW_#Hant", "zh zh-Hant", "zh-Hant"), ("zh-Hant", "zh-CN zh-TW", "zh-TW"), ("zh", "zh-TW zh-CN", "zh-CN"),
        ("zh-HK", "zh-Hans zh-TW", "zh-TW"), ("zh-CHT", "zh zh-TW", "zh-TW"), ("zh-rTW", "zh zh-Hant", "zh-Hant"),
        ("zh_TW", "zh", "zh"), ("zh-Hans-HK", "zh-HK zh-CN", "zh-CN"), ("sr_RS@latin", "sr sr-Latn", "sr-Latn"),
        ("b+sr+Latn", "sr sr-Latn", "sr-Latn"), ("sr__#Latn", "sr sr-Latn", "sr-Latn"),
        ("sr_RS", "sr-Latn sr-Cyrl", "sr-Cyrl"),
        ("he", "iw", "iw"), ("iw_IL", "he iw", "he"), ("iw", "he iw", "iw"), ("in_ID", "id", "id"), ("ji", "yi", "yi"),
        ("tl_PH", "fil", "fil"), ("fil", "tl", "tl"), ("nb_NO", "no", "no"), ("no", "nn nb", "nb"), ("nn", "nb", "nb"),
        ("nn_NO", "nb nn", "nn"), ("deu", "de", "de"), ("pt", "pt-BR", "pt-BR"), ("pt-AO", "pt-BR pt-PT", "pt-PT"),
        ("es-MX", "es es-419", "es-419"), ("fr-CA", "fr-FR fr", "fr"), ("fr-FR", "fr-CA", "fr-CA"),
        ("en_US_#u-mu-celsius", "en-GB en-US", "en-US"), ("fr_CA.UTF-8", "fr fr-CA", "fr-CA"),
        ("de-CH,de;q=0.9,en", "en de", "de"), ("en", "en-x-pirate en-US", "en-US"),
        ("uk", "ru", nil), ("ca_ES", "es", nil), ("nb", "da sv", nil), ("gsw", "de", nil), ("und", "en", nil),
        ("English", "en", nil),
    ])
    func aDeviceGetsTheClosestOfItsOwnLanguage(locale: String, offered: String, expected: String?) throws {
        let tags = offered.split(separator: " ").map(String.init)
        let localized = JSON.object(tags.map { JSON.Member($0, ["body": .string($0)]) })
        let message = try Message(reading: ["body": "plain", "localized": localized])
        #expect(message.language(for: Name(stored: locale)).map { tags[$0] } == expected)
    }

    @Test(arguments: [
        ("he", "iw_IL", true), ("iw", "he", true), ("zh-Hant", "zh_HK", true), ("zh-TW", "zh-Hant", true),
        ("zh", "zh_TW", true), ("zh-Hans", "zh_TW_#Hant", false), ("sr-Latn", "sr_RS_#Latn", true),
        ("sr-Latn", "sr", false),
        ("no", "nn", true), ("nb", "no_NO", true), ("nn", "nb", false), ("es-419", "es_MX", true),
        ("es-419", "es_ES", false),
        ("fr-CA", "fr", false), ("fr-CA", "fr_FR", false), ("pt-BR", "pt", true), ("ru", "uk", false),
    ])
    func whereIncludesALocale(wanted: String, locale: String, isIncluded: Bool) throws {
        let message = try Message(reading: ["body": "Hi", "where": ["locales": .array([.string(wanted)])]])
        var device = Device(id: DeviceID(number: 1), token: DeviceToken(stored: token(1)), createdAt: .distantPast)
        device.locale = Name(stored: locale)
        #expect(message.filter?.admits(Addressee(device: device, person: nil), asOf: .distantPast) == isIncluded)
    }

    @Test func emptyTextIsAbsent() throws {
        let fields =
            #""title":"","link":"","sound":"","attachment_url":"","collapse_id":"","android":{"channel_id":""}"#
        let localized = #""localized":{"fr-CA":{"body":""},"fr":{"title":"","body":"Salut"}}"#
        let message = try Message(reading: json(#"{"body":"Hi",\#(fields),\#(localized)}"#))
        let alert = message.content.alert(in: message.language(for: Name(stored: "fr-CA")))
        #expect(alert.title.text == nil && alert.body.text == "Salut" && message.android?.display == [])
        #expect(message.content.link == nil && message.content.sound == nil && message.collapseID == nil)
        #expect(problem { try Message(reading: json(#"{"title":"","body":""}"#)) }?.code == "empty_notification")
    }

    @Test(arguments: [
        ("+05:30", 330), ("+0530", 330), ("-8", -480), ("UTC+5:45", 345), ("GMT\u{2212}03:00", -180), ("utc -3", -180),
        ("(UTC+01:00)", 60), ("+05:30:00", 330), ("Z", 0), ("gmt", 0), ("Etc/GMT+5", -300), ("asia/calcutta", 330),
        ("America/New York", -300), ("530", nil), ("+5.5", nil), ("+530", nil), ("+15:00", nil), ("+05:60", nil),
    ])
    func aZoneOrAnOffset(name: String, minutes: Int?) {
        #expect(TimeZone.named(name).map { $0.offset(at: time("2027-01-05T00:00:00Z")) / 60 } == minutes)
    }

    @Test(arguments: ["fri-sun", "5-0", "5-7"])
    func aCronRangeEndsOnSunday(range: String) throws {
        let next = try Cron("0 9 * * " + range).next(after: time("2027-01-09T10:00:00Z"), in: .utc)
        #expect(next == time("2027-01-10T09:00:00Z"))
    }

    @Test(arguments: [
        ("90", 90), ("Tue, 05 Jan 2027 00:01:00 GMT", 60), ("Tuesday, 05-Jan-27 00:01:00 GMT", 60), ("-1", 0),
        ("9223372036854775807", 86_400), ("soon", nil),
    ])
    func retryAfter(header: String, seconds: Int?) {
        let response = Response(status: 429, headers: [Header("retry-after", header)])
        #expect(response.retryAfter(now: time("2027-01-05T00:00:00Z"))?.wholeSeconds == seconds)
    }
}
