import Basics

/// Writes compact JSON straight to bytes, escaping only what the grammar demands. It places the commas.
package struct JSONWriter {
    private var output: ByteWriter = ByteWriter()
    private var needsComma: Bool = false

    package init() {}

    package consuming func finish() -> [UInt8] { output.finish() }

    /// The bytes of one object.
    package static func object(_ members: (inout JSONWriter) -> Void) -> [UInt8] {
        var writer = JSONWriter()
        writer.object(members)
        return writer.finish()
    }

    package mutating func object(_ members: (inout JSONWriter) -> Void) { nest("{", "}", members) }
    package mutating func array(_ elements: (inout JSONWriter) -> Void) { nest("[", "]", elements) }

    /// A name from our own source, which needs no escaping.
    package mutating func name(_ name: StaticString) { name.withUTF8Buffer { quote($0.span, isName: true) } }
    package mutating func name(escaping name: String) { write(name.utf8.span, isName: true) }
    package mutating func string(_ text: String) { write(text.utf8.span, isName: false) }

    package mutating func value(_ value: JSON) {
        switch value {
        case .null: literal("null")
        case .bool(let flag): literal(flag ? "true" : "false")
        case .number(let digits):
            beginValue()
            output.append(digits.utf8.span)
        case .string(let text): string(text)
        case .array(let elements): array { for element in elements { $0.value(element) } }
        case .object(let members): object { $0.members(members) }
        case .unparsed(let unparsed):
            beginValue()
            output.append(unparsed.text.span)
        }
    }

    package mutating func members(_ members: [JSON.Member]) {
        for member in members {
            name(escaping: member.name)
            value(member.value)
        }
    }

    private mutating func nest(_ open: Unicode.Scalar, _ close: Unicode.Scalar, _ body: (inout JSONWriter) -> Void) {
        beginValue()
        output.append(.ascii(open))
        needsComma = false
        body(&self)
        output.append(.ascii(close))
        needsComma = true
    }

    private mutating func literal(_ word: StaticString) {
        beginValue()
        word.withUTF8Buffer { output.append($0.span) }
    }

    private mutating func beginValue() {
        if needsComma { output.append(.ascii(",")) }
        needsComma = true
    }

    private mutating func write(_ text: Span<UInt8>, isName: Bool) {
        guard text.endOfPlainText(from: 0) < text.count else { return quote(text, isName: isName) }
        var (escaped, start) = (ByteWriter(), 0)
        while start < text.count {
            let end = text.endOfPlainText(from: start)
            escaped.append(text.extracting(start..<end))
            if end < text.count { escaped.append(escapeOf: text[end]) }
            start = end + 1
        }
        let bytes = escaped.finish()
        quote(bytes.span, isName: isName)
    }

    private mutating func quote(_ text: Span<UInt8>, isName: Bool) {
        let hasComma = exchange(&needsComma, with: !isName)
        output.append(atMost: text.count + 4) { room, end in
            if hasComma { room.put(.ascii(","), at: &end) }
            room.put(.ascii("\""), at: &end)
            room.put(text, at: &end)
            room.put(.ascii("\""), at: &end)
            if isName { room.put(.ascii(":"), at: &end) }
        }
    }
}

extension ByteWriter {
    fileprivate mutating func append(escapeOf byte: UInt8) {
        append(.ascii("\\"))
        switch byte {
        case 0x0A: append(.ascii("n"))
        case 0x0D: append(.ascii("r"))
        case 0x09: append(.ascii("t"))
        case 0x20...: append(byte)
        default:
            for digit in [.ascii("u"), .ascii("0"), .ascii("0"), (byte >> 4).hexDigit, byte.hexDigit] { append(digit) }
        }
    }
}

/// Whole members. A missing value is written as `null`.
extension JSONWriter {
    package mutating func field(_ name: StaticString, _ text: String?) {
        self.name(name)
        if let text { string(text) } else { literal("null") }
    }

    package mutating func field(_ name: StaticString, _ number: Int?) {
        self.name(name)
        guard let number else { return literal("null") }
        guard (0...9).contains(number) else { return value(.integer(number)) }
        beginValue()
        output.append(.ascii("0") + UInt8(number))
    }

    package mutating func field(_ name: StaticString, _ time: Timestamp?) {
        self.name(name)
        guard let time else { return literal("null") }
        let text = time.rfc3339
        quote(text.span, isName: false)
    }

    package mutating func field(_ name: StaticString, json: JSON) {
        self.name(name)
        value(json)
    }

    package mutating func field(_ name: StaticString, object members: (inout JSONWriter) -> Void) {
        self.name(name)
        object(members)
    }

    /// An array with one object for each item.
    package mutating func field<Item>(_ name: StaticString, each items: [Item], _ members: (inout Self, Item) -> Void) {
        self.name(name)
        array { list in
            for item in items { list.object { members(&$0, item) } }
        }
    }
}
