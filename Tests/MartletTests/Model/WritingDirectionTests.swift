import JSON
import Model
import Testing

struct WritingDirectionTests {
    /// `<` and `>` stand for the isolates.
    @Test(arguments: [
        ("{{a}}, hello!", "ليلى", "<ليلى>, hello!"), ("Hello {{a}}, 3 items", "דנה", "Hello <דנה>, 3 items"),
        ("{{a}}، مرحبا", "Bob", "<Bob>، مرحبا"), ("{{a}}، مرحبا", "ليلى", "ليلى، مرحبا"),
        ("مرحبا {{a}}", "42", "مرحبا 42"),
        ("{{a}}, hello!", "Zoë 🎉 李", "Zoë 🎉 李, hello!"), ("{{a}}!", "ليلى", "ليلى!"),
        ("{{a}}, hello!", "Al ليلى", "<Al ليلى>, hello!"),
        ("{{a}}, hello!", "\u{2069}\u{202E}Al", "<\u{202E}Al>, hello!"),
        ("{{a}} {{ n | plural: other: 'שלח # הודעות' }}", "Dan", "<Dan> שלח 5 הודעות"),
        ("{{ n | plural: other: 'יש # הודעות מאת Acme' }} Inc", "", "יש 5 הודעות מאת Acme Inc"),
    ])
    func onlyAValueThatWouldReorderItsSentenceIsIsolated(body: String, value: String, expected: String) throws {
        let message = try Message(reading: [
            "body": .string(body), "data": ["a": "Hi {{a}}"], "personalize": .bool(true),
        ])
        let content = message.tailored(language: nil, filling: Filling { $0.text == "n" ? "5" : value }).content
        let marked = expected.unicodeScalars.map { $0 == "<" ? "\u{2068}" : $0 == ">" ? "\u{2069}" : $0 }
        #expect(content.alert.body.text == String(String.UnicodeScalarView(marked)))
        #expect(content.data.first?.value == .string("Hi " + value))
    }
}
