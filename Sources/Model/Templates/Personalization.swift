import Basics
import JSON

/// The placeholders of a notification, read once for all its recipients.
package struct Personalization: Sendable {
    /// A line of an alert that has placeholders.
    private struct Sentence {
        let line: Translation.Field
        let text: PlaceholderText
        /// The direction of the line's own words. Nil when it has none.
        let direction: WritingDirection?
        /// Nil for a plain field.
        let language: String?
    }

    /// The limits for each text with its variables, and for `data` as a whole. They bound the work for one recipient.
    private static let byteLimit: Int = 16 << 10
    private static let placeholderLimit: Int = 100
    private static let variableLimit: Int = 100

    private let variables: [Name: String]
    /// The plain lines, and then those of each translation. A line without a placeholder is left out.
    private var alerts: [[Sentence]] = []
    private var link: PlaceholderText?
    private var attachmentURL: PlaceholderText?
    /// The strings of `data` that have placeholders.
    private var data: [Name: PlaceholderText] = [:]
    /// For each language, in the order of `alerts`, the placeholders that have no variable or default and so need a tag.
    private var required: [[Placeholder]] = []

    init(of content: Content, variables: [Name: String]) throws {
        self.variables = variables
        link = try JSON.inside("link") { try url(content.link) }
        attachmentURL = try JSON.inside("attachment_url") { try url(content.attachmentURL) }
        try JSON.inside("data") {
            try Self.check(bytes: JSON.object(content.data).bytes.count)
            try Self.check(placeholders: try readData(.object(content.data)))
        }
        alerts = [try lines(of: content.alert, translation: nil)]
        for (language, translation) in content.translations.enumerated() {
            alerts.append(
                try JSON.inside("localized") {
                    try JSON.inside(translation.name) {
                        try lines(of: content.alert(in: language), translation: translation)
                    }
                })
        }
        for place in alerts.indices {
            let all: [Placeholder] = placeholders(at: place)
            // A stored request has already passed this check, but a schedule's template may have changed since its last firing.
            try all.forEach(checkVariable)
            required.append(all.filter { $0.fallback == nil && variables[$0.name] == nil })
        }
    }

    static func readVariables(_ json: JSON) throws -> [Name: String] {
        let members: [JSON.Member] = try json.readObject().filter { !$0.value.isNull }
        guard members.count <= variableLimit else {
            throw InputProblem("has \(members.count) variables; the limit is \(variableLimit).")
        }
        var variables: [Name: String] = [:]
        for member in members {
            try JSON.inside(member.name) {
                let value: String? = if case .number(let digits) = member.value { digits } else { member.value.string }
                guard let value else { throw member.value.mismatch("a string or a number") }
                guard variables.updateValue(value, forKey: try Name(member.name)) == nil else {
                    throw InputProblem("is given twice.")
                }
            }
        }
        return variables
    }

    /// The values that an inbox item stores, so that it reads the same later.
    package func kept(of filling: Filling, language: Int?) -> [Name: String] {
        filling.kept(for: placeholders(at: Self.place(of: language)), variables: variables)
    }

    /// A tag that does not suit its filter counts as absent.
    package func lacksTag(for addressee: Addressee?, language: Int?) -> Bool {
        required[Self.place(of: language)].contains { placeholder in
            addressee?.tag(placeholder.name).map { placeholder.filter?.suits($0) == false } ?? true
        }
    }

    /// The content's alert must be in that language already.
    func fill(_ content: inout Content, language: Int?, with filling: Filling) {
        for sentence in alerts[Self.place(of: language)] {
            let text: String = sentence.text.filled { placeholder in
                let direction: WritingDirection? = placeholder.filter?.ownWords == nil ? sentence.direction : nil
                return value(of: placeholder, in: sentence.language, filling).map { direction?.isolating($0) ?? $0 }
            }
            content.alert[sentence.line].text = text.isEmpty ? nil : text
        }
        func inURL(_ placeholder: Placeholder) -> String? {
            value(of: placeholder, in: nil, filling).map(percentEncoded)
        }
        if let link {
            let filled: String = link.filled(with: inURL)
            // An empty default can bring two slashes together, and so turn a path into a host.
            content.link =
                URLReference(filled).namesHost && !URLReference(link.text).namesHost ? "/." + filled.trimmed : filled
        }
        if let attachmentURL { content.attachmentURL = attachmentURL.filled(with: inURL) }
        guard !data.isEmpty else { return }
        for place in content.data.indices { content.data[place].value = fill(content.data[place].value, with: filling) }
    }

    private func fill(_ json: JSON, with filling: Filling) -> JSON {
        if let text = json.string {
            return data[Name(stored: text)].map { .string($0.filled { value(of: $0, in: nil, filling) }) } ?? json
        }
        if let elements = json.elements { return .array(elements.map { fill($0, with: filling) }) }
        return json.members.map { .object($0.map { JSON.Member($0.name, fill($0.value, with: filling)) }) } ?? json
    }

    private func value(of placeholder: Placeholder, in language: String?, _ filling: Filling) -> String? {
        let variable: String? = variables.isEmpty ? nil : variables[placeholder.name]
        guard let value = variable ?? filling.tag(placeholder.name) else { return filling.absent(placeholder) }
        if value.isEmpty, let fallback = placeholder.fallback { return fallback }
        guard let filter = placeholder.filter else { return value }
        let conventions = Filter.Conventions.of(
            language: language ?? filling.appLocale?.text ?? "en", reader: filling.locale?.text)
        return filter.write(value, by: conventions, zone: filling.zone) ?? filling.absent(placeholder)
    }

    private func placeholders(at place: Int) -> [Placeholder] {
        (alerts[place].map(\.text) + [link, attachmentURL].compactMap(\.self) + data.values).flatMap(\.placeholders)
    }

    /// An empty variable takes the default, as in Liquid.
    private func checkVariable(of placeholder: Placeholder) throws {
        guard let value = variables[placeholder.name], !value.isEmpty || placeholder.fallback == nil else { return }
        guard !value.isEmpty else {
            throw InputProblem(
                #"is empty. If it may be, give its placeholder a default, even default: ""."#, at: "variables",
                placeholder.name.text)
        }
        guard let filter = placeholder.filter, !filter.suits(value) else { return }
        throw InputProblem("must be \(filter.expectation), for its filter.", at: "variables", placeholder.name.text)
    }

    private static func place(of language: Int?) -> Int { language.map { $0 + 1 } ?? 0 }

    private func lines(of alert: Alert, translation: Translation?) throws -> [Sentence] {
        try Translation.Field.allCases.compactMap { line in
            try JSON.inside(line.rawValue) { try read(alert[line].text) }.map { text in
                Sentence(
                    line: line, text: text, direction: WritingDirection(of: text.filled { $0.filter?.ownWords ?? "" }),
                    language: translation?.lines[line] == nil ? nil : translation?.name)
            }
        }
    }

    /// Returns how many placeholders it has.
    private mutating func readData(_ json: JSON) throws -> Int {
        if let text = json.string, let found = try read(text) {
            data[Name(stored: text)] = found
            return found.placeholders.count
        }
        let inner: [JSON.Member] =
            json.members ?? json.elements?.enumerated().map { JSON.Member(String($0), $1) } ?? []
        return try inner.reduce(0) { count, member in
            try count + JSON.inside(member.name) { try readData(member.value) }
        }
    }

    private func url(_ text: String?) throws -> PlaceholderText? {
        let found: PlaceholderText? = try read(text)
        guard found?.hasPlaceholderBeforePath != true else {
            throw InputProblem(
                "has a placeholder before its path, so a value could choose where it leads.",
                code: PlaceholderText.problemCode)
        }
        return found
    }

    /// Nil for a text without a placeholder.
    private func read(_ text: String?) throws -> PlaceholderText? {
        guard let text else { return nil }
        try Self.check(bytes: text.utf8.count)
        let found = try PlaceholderText(text)
        try Self.check(placeholders: found.placeholders.count)
        try Self.check(bytes: found.placeholders.reduce(text.utf8.count) { $0 + (variables[$1.name]?.utf8.count ?? 0) })
        return found.placeholders.isEmpty ? nil : found
    }

    private static func check(bytes: Int = 0, placeholders: Int = 0) throws {
        guard bytes <= byteLimit else {
            throw InputProblem(
                "is \(bytes) bytes long, its variables included; with placeholders, the limit is \(byteLimit).")
        }
        guard placeholders <= placeholderLimit else {
            throw InputProblem("has \(placeholders) placeholders; the limit is \(placeholderLimit).")
        }
    }
}
