import Basics
import JSON

/// The words of a notification.
package struct Alert: Equatable, Sendable {
    /// Text, or the key of a string in the app with the arguments to put into it, or both.
    package struct Line: Equatable, Sendable {
        package var text: String?
        package var key: String?
        package var arguments: [String]?

        var isEmpty: Bool { text == nil && key == nil && arguments == nil }
    }

    package var title: Line = Line()
    package var subtitle: Line = Line()
    package var body: Line = Line()

    package var hasTitleOrBody: Bool { !title.isEmpty || !body.isEmpty }
    package var namedLines: [(name: String, line: Line)] { [("title", title), ("subtitle", subtitle), ("body", body)] }

    subscript(field: Translation.Field) -> Line {
        get { field == .title ? title : field == .subtitle ? subtitle : body }
        set {
            switch field {
            case .title: title = newValue
            case .subtitle: subtitle = newValue
            case .body: body = newValue
            }
        }
    }
}

/// One entry of `localized`. A line that it lacks stays as the plain fields have it.
package struct Translation: Equatable, Sendable {
    package enum Field: String, Vocabulary { case title, subtitle, body }

    private static let limit: Int = 200

    /// As the caller spelled it.
    package let name: String
    let tag: LanguageTag
    var lines: [Field: String] = [:]

    static func readAll(_ json: JSON) throws -> [Translation] {
        let members = try json.readObject().filter { !$0.value.isNull }
        guard members.count <= limit else {
            throw InputProblem("has \(members.count) languages; the limit is \(limit).")
        }
        var translations: [Translation] = []
        for member in members {
            try JSON.inside(member.name) {
                var translation = Translation(name: member.name, tag: try LanguageTag(reading: .string(member.name)))
                guard !translations.contains(where: { $0.tag == translation.tag }) else {
                    throw InputProblem("is given twice.")
                }
                try member.value.readFields { (field: Field, value: JSON) in
                    translation.lines[field] = try value.readString()
                }
                translations.append(translation)
            }
        }
        return translations
    }

    func applied(to plain: Alert) -> Alert {
        func line(_ field: Field, else plain: Alert.Line) -> Alert.Line {
            lines[field].map { Alert.Line(text: $0) } ?? plain
        }
        return Alert(
            title: line(.title, else: plain.title), subtitle: line(.subtitle, else: plain.subtitle),
            body: line(.body, else: plain.body))
    }
}

/// A language with its script and region. `fr-CA`, `fr_ca` and `fr_CA@calendar=…` are the same.
struct LanguageTag: Hashable, Sendable {
    private let parts: [String]

    private init(parts: [String]) { self.parts = parts }

    init?(_ text: String) {
        parts = text.prefix { $0 != "@" && $0 != "." }.lowercased().split { $0 == "-" || $0 == "_" }.map(String.init)
        guard (1...8).contains(parts.count), (2...3).contains(parts[0].utf8.count), parts[0].utf8.allSatisfy(\.isLetter)
        else { return nil }
    }

    init(reading json: JSON) throws {
        guard let tag = LanguageTag(try json.readString()) else {
            throw InputProblem("must be a language tag, such as fr or fr-CA.")
        }
        self = tag
    }

    /// The closest first: `zh-Hant-TW`, `zh-Hant`, `zh-TW`, `zh`.
    var fallbacks: [LanguageTag] {
        var parts = parts
        // Android and older iOS leave out the script of Chinese, though it decides who can read it.
        if parts.count == 2, parts[0] == "zh", parts[1].utf8.count == 2 {
            parts.insert(["tw", "hk", "mo"].contains(parts[1]) ? "hant" : "hans", at: 1)
        }
        var tags = [self] + (1...parts.count).reversed().map { LanguageTag(parts: Array(parts[..<$0])) }
        if parts.count > 2 { tags.insert(LanguageTag(parts: [parts[0], parts[2]]), at: tags.count - 1) }
        return tags
    }
}
