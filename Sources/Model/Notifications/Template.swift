import Basics
import JSON

/// A text with placeholders: `{{ name }}` and `{{ name | default: "text" }}`. That is Liquid's spelling, and no more of it.
package struct Template: Equatable, Sendable {
    package struct Placeholder: Equatable, Sendable {
        package let tag: Name
        package let fallback: String?
        /// In the bytes of the text, braces included.
        package let range: Range<Int>
    }

    package let text: String
    package private(set) var placeholders: [Placeholder] = []

    package init(_ text: String) throws(InputProblem) {
        self.text = text
        guard text.utf8.span.contains(where: { $0 == .ascii("{") }) else { return }
        var scanner: TemplateScanner = TemplateScanner(rest: text.utf8[...])
        while scanner.skip(to: .ascii("{")) {
            let start: Int = text.utf8.count - scanner.rest.count
            guard !scanner.take("{%") else {
                throw InputProblem("has a Liquid tag, {% … %}, of which Martlet knows none.", code: Self.problemCode)
            }
            guard scanner.take("{{") else {
                scanner.rest = scanner.rest.dropFirst()
                continue
            }
            guard let (tag, fallback) = scanner.takePlaceholder() else {
                throw InputProblem(
                    """
                    has a malformed placeholder at \(String(utf8: text.utf8.dropFirst(start).prefix(256)).quoted). \
                    Write {{ name }} or {{ name | default: "text" }}, with straight quotes.
                    """, code: Self.problemCode)
            }
            placeholders.append(
                Placeholder(tag: tag, fallback: fallback, range: start..<text.utf8.count - scanner.rest.count))
        }
    }

    static var problemCode: String { "invalid_placeholder" }

    /// A value is inserted once, and never read for placeholders itself. Where `value` gives nil, the placeholder stays.
    package func filled(with value: (Placeholder) -> String?) -> String {
        guard !placeholders.isEmpty else { return text }
        let source: Span<UInt8> = text.utf8.span
        var bytes: [UInt8] = []
        bytes.reserveCapacity(source.count + 32)
        var copied: Int = 0
        for placeholder in placeholders {
            guard let value = value(placeholder) else { continue }
            bytes.append(span: source.extracting(copied..<placeholder.range.lowerBound))
            bytes.append(text: value)
            copied = placeholder.range.upperBound
        }
        bytes.append(span: source.extracting(droppingFirst: copied))
        return String(utf8: bytes)
    }

    /// For a URL: whether a tag could choose its scheme or its host.
    var hasPlaceholderBeforePath: Bool {
        guard let first = placeholders.first else { return false }
        return URLReference(String(utf8: text.utf8.prefix(first.range.lowerBound))).isOpenBeforePath
    }
}

private struct TemplateScanner {
    var rest: Substring.UTF8View

    /// Returns whether there is such a byte.
    mutating func skip(to byte: UInt8) -> Bool {
        rest = rest.drop { $0 != byte }
        return !rest.isEmpty
    }

    mutating func take(_ word: String) -> Bool {
        guard rest.starts(with: word.utf8) else { return false }
        rest = rest.dropFirst(word.utf8.count)
        return true
    }

    /// All that follows the opening braces.
    mutating func takePlaceholder() -> (tag: Name, fallback: String?)? {
        guard let tag = takeName() else { return nil }
        if takeToken("}}") { return (tag, nil) }
        guard takeToken("|"), takeToken("default"), takeToken(":"), let fallback = takeQuoted(), takeToken("}}") else {
            return nil
        }
        return (tag, fallback)
    }

    private mutating func skipSpace() { rest = rest.drop { $0 <= .ascii(" ") } }

    private mutating func takeToken(_ word: String) -> Bool {
        skipSpace()
        return take(word)
    }

    private mutating func take(while isPart: (UInt8) -> Bool) -> String {
        let part: Substring.UTF8View = rest.prefix(while: isPart)
        rest = rest[part.endIndex...]
        return String(Substring(part))
    }

    /// A dash at either end is Liquid's control of white space. A pasted no-break space must not become part of a name.
    private mutating func takeName() -> Name? {
        skipSpace()
        let name: String = take { $0.isAlphanumeric || $0 >= 0x80 || "_-.".utf8.contains($0) }
        guard (1...Name.byteLimit).contains(name.utf8.count), name.utf8.first != .ascii("-"),
            name.utf8.last != .ascii("-"), !name.unicodeScalars.contains(where: { !$0.isASCII && $0.isInvisible })
        else { return nil }
        return Name(stored: name)
    }

    /// Liquid has no escapes: a text with one kind of quote goes inside the other.
    private mutating func takeQuoted() -> String? {
        skipSpace()
        guard let quote = rest.popFirst(), quote == .ascii("\"") || quote == .ascii("'") else { return nil }
        let text: String = take { $0 != quote }
        return rest.popFirst() == nil ? nil : text
    }
}
