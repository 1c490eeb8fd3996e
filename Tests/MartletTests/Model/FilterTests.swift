import JSON
import Testing

@testable import Model

struct FilterTests {
    private func body(_ filter: String, _ value: String, app: String = "en", reader: String? = nil) throws -> String? {
        let message = try Message(reading: [
            "body": .string("{{ v | \(filter) | default: '-' }}"), "personalize": .bool(true),
        ])
        var filling = Filling { _ in value }
        (filling.appLocale, filling.locale) = (Name(stored: app), reader.map(Name.init(stored:)))
        return message.tailored(language: nil, filling: filling).content.alert.body.text
    }

    @Test(arguments: [
        (" 1234.50 ", "1,234.5"), ("1e3", "1,000"), ("-0", "0"), ("-1e-9", "0"), ("+7", "7"), (".5", "0.5"),
        ("1e-999", "0"),
        ("12345678901234567890123", "12,345,678,901,234,567,890,123"),
        ("1e999", "-"), ("0x10", "-"), ("1,234", "-"), ("inf", "-"), ("1e", "-"), ("١٢", "-"),
    ])
    func aNumberKeepsItsDigitsOrIsAbsent(value: String, written: String) throws {
        #expect(try body("number", value) == written)
    }

    @Test(arguments: [
        ("en", "en_IN", "12,34,567"), ("en", "de-DE", "1,234,567"), ("en", "en-ZZ", "1,234,567"),
        ("de", "de-CH", "1’234’567"),
        ("tlh", "tlh", "1,234,567"), ("sr-Latn", "sr-Cyrl", "1.234.567"), ("en", "nonsense", "1,234,567"),
    ])
    func theReadersRegionCountsOnlyWithinTheTextsLanguage(app: String, reader: String, written: String) throws {
        #expect(try body("number", "1234567", app: app, reader: reader) == written)
    }

    @Test func aPluralGoesByTheTextsLanguageAndTheDigitsThatAreShown() throws {
        let plural = ##"plural: one: "# item", other: "# items""##
        #expect(
            try ["1", "1.0", "1.5", "1.00000001"].map { try body(plural, $0) } == [
                "1 item", "1 item", "1.5 items", "1 item",
            ])
        #expect(try body(plural, "0", app: "pt", reader: "pt-PT") == "0 item")
        #expect(try body(plural, "0", app: "pt-PT", reader: "pt-BR") == "0 items")
    }

    @Test(arguments: [
        ("en", "en-FR", "18:30"), ("en", "en-GB", "18:30"), ("en", "en", "6:30"), ("tlh", "tlh-FR", "6:30"),
    ])
    func theReadersRegionChoosesTheClock(app: String, reader: String, start: String) throws {
        #expect(try body("time", "2027-03-05T18:30:00Z", app: app, reader: reader)?.hasPrefix(start) == true)
    }

    @Test(arguments: ["mn-Mong", "az-IR", "kk-CN"])
    func aScriptThatICULacksStillHasItsLanguagesPlurals(app: String) throws {
        #expect(try body(##"plural: one: "one", other: "other""##, "1", app: app) == "one")
    }

    @Test func aHalfCentIsRoundedUp() throws { #expect(try body("money: 'usd'", "0.125") == "$0.13") }

    @Test(arguments: [
        #""body":"Hi {{ v }}","variables":{"v":""}"#, #""body":"{{ v | number }}","variables":{"v":"abc"}"#,
        #""body":"{{ v | plural: other: '{{ name }}' }}","variables":{"v":1}"#,
    ])
    func whatWouldGoOutBrokenIsRefusedEvenAtASchedulesFiring(fields: String) {
        #expect(throws: InputProblem.self) {
            try Message(reading: json("{\(fields)}"), from: .storage(zoneOffset: nil))
        }
    }

    @Test func aRequestsWayOfSayingSomethingTakesThePlaceOfTheTemplates() throws {
        let template = try Template(
            name: Name("t"),
            reading: json(#"{"body_key":"K","body_args":["a"],"ttl":5,"badge_increment":1,"sound":"s"}"#))
        let merged = try template.applied(
            to: json(#"{"template":"t","body":"Hi","expires_at":"x","badge":2,"sound":""}"#))
        #expect(merged.text == #"{"sound":"s","body":"Hi","expires_at":"x","badge":2,"personalize":true}"#)
    }
}
