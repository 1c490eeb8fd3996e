import Basics

/// How a placeholder writes its value.
package enum Filter: Equatable, Sendable {
    /// A text for each category, in which `#` is the number. The category `other` is always present.
    case plural([String: String])
    case number
    case money(currency: String)
    case time
    case date

    /// The plural rules and formats for one text and one reader.
    final class Conventions: Sendable {
        /// By the text's language, and then the reader's locale.
        private static let known: Memo<Memo<Conventions>> = Memo(limit: 256)

        /// The text's own language, which chooses among plurals.
        let grammar: Formats
        /// That language as the reader's region writes it.
        let formats: Formats

        private init(language: LanguageTag?, reader: LanguageTag?) {
            grammar = language?.formats ?? .english
            formats = language.flatMap { reader?.isWritten(like: $0) == true ? reader?.formats : nil } ?? grammar
        }

        static func of(language: String, reader: String?) -> Conventions {
            known.value(for: language) { _ in Memo(limit: 256) }.value(for: reader ?? "") {
                Conventions(language: LanguageTag.named(language), reader: LanguageTag.named($0))
            }
        }
    }

    static let pluralCategories: [String] = ["zero", "one", "two", "few", "many", "other"]

    /// Completes "must be …".
    var expectation: String {
        takesTime ? "an RFC 3339 time with its offset, such as 2027-03-05T18:30:00Z" : "a number, such as 1234.5"
    }

    /// A plural's usual text. It is the sender's and part of the sentence, unlike a value.
    var ownWords: String? { if case .plural(let texts) = self { texts["other"] } else { nil } }

    var takesTime: Bool { self == .time || self == .date }

    func suits(_ value: String) -> Bool {
        takesTime ? Timestamp(rfc3339: value.trimmed) != nil : Self.decimal(value) != nil
    }

    /// Formats a value. Nil if the value does not suit the filter.
    func write(_ value: String, by conventions: Conventions, zone: () -> TimeZone) -> String? {
        let formats: Formats = conventions.formats
        func localTime() -> LocalTime? { Timestamp(rfc3339: value.trimmed).map(zone().localTime) }
        switch self {
        case .time: return localTime().flatMap(formats.time)
        case .date: return localTime().flatMap(formats.date)
        case .number: return Self.decimal(value).flatMap(formats.number)
        case .money(let currency): return Self.decimal(value).flatMap { formats.money($0, in: currency) }
        case .plural(let texts):
            guard let decimal = Self.decimal(value), let number = formats.number(decimal),
                let text = conventions.grammar.pluralCategory(of: decimal).flatMap({ texts[$0] }) ?? texts["other"]
            else { return nil }
            return String(
                utf8: Array(
                    text.utf8.split(separator: .ascii("#"), omittingEmptySubsequences: false).joined(
                        separator: number.utf8)))
        }
    }

    /// A number as JSON or a spreadsheet writes it. The bounds keep the formatted result short.
    private static func decimal(_ value: String) -> String? {
        let text: String = value.trimmed
        guard text.utf8.count <= 64, text.utf8.allSatisfy({ $0.isDigit || "+-.eE".utf8.contains($0) }),
            let size = Double(text)?.magnitude, size < 1e30
        else { return nil }
        // This spares ICU an exponent that it cannot hold.
        return size < 1e-30 ? "0" : text
    }
}
