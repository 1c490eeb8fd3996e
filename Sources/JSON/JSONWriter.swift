import Basics

/// Writes compact JSON straight to bytes, escaping only what the grammar demands. It places the commas.
package struct JSONWriter {
    package private(set) var bytes: [UInt8] = []
    private var needsComma: Bool = false

    package init() { bytes.reserveCapacity(416) }

    /// The bytes of one object.
    package static func object(_ members: (inout JSONWriter) -> Void) -> [UInt8] {
        var writer = JSONWriter()
        writer.object(members)
        return writer.bytes
    }

    package mutating func object(_ members: (inout JSONWriter) -> Void) { nest("{", "}", members) }
    package mutating func array(_ elements: (inout JSONWriter) -> Void) { nest("[", "]", elements) }

    /// A name from our own source, which needs no escaping.
    package mutating func name(_ name: StaticString) {
        beginValue()
        bytes.append(.ascii("\""))
        bytes.append(literal: name)
        bytes.append(.ascii("\""))
        endName()
    }

    package mutating func name(escaping name: String) {
        string(name)
        endName()
    }

    package mutating func string(_ text: String) {
        beginValue()
        bytes.append(.ascii("\""))
        var text = text
        text.withUTF8 { utf8 in
            // Without a branch in it, this loop is done many bytes at a time.
            let isPlain =
                utf8.reduce(UInt8(0)) { $0 | ($1 < 0x20 ? 1 : 0) | ($1 == 0x22 ? 1 : 0) | ($1 == 0x5C ? 1 : 0) } == 0
            guard !isPlain else { return bytes.append(contentsOf: utf8) }
            var start = 0
            for (index, byte) in utf8.enumerated() where byte < 0x20 || byte == .ascii("\"") || byte == .ascii("\\") {
                bytes.append(contentsOf: utf8[start..<index])
                escape(byte)
                start = index + 1
            }
            bytes.append(contentsOf: utf8[start...])
        }
        bytes.append(.ascii("\""))
    }

    package mutating func value(_ value: JSON) {
        switch value {
        case .null: literal("null")
        case .bool(let flag): literal(flag ? "true" : "false")
        case .number(let digits):
            beginValue()
            bytes.append(text: digits)
        case .string(let text): string(text)
        case .array(let elements): array { for element in elements { $0.value(element) } }
        case .object(let members): object { $0.members(members) }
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
        bytes.append(.ascii(open))
        needsComma = false
        body(&self)
        bytes.append(.ascii(close))
        needsComma = true
    }

    private mutating func literal(_ word: StaticString) {
        beginValue()
        bytes.append(literal: word)
    }

    private mutating func beginValue() {
        if needsComma { bytes.append(.ascii(",")) }
        needsComma = true
    }

    private mutating func endName() {
        bytes.append(.ascii(":"))
        needsComma = false
    }

    private mutating func escape(_ byte: UInt8) {
        bytes.append(.ascii("\\"))
        switch byte {
        case 0x0A: bytes.append(.ascii("n"))
        case 0x0D: bytes.append(.ascii("r"))
        case 0x09: bytes.append(.ascii("t"))
        case 0x20...: bytes.append(byte)
        default: bytes += [.ascii("u"), .ascii("0"), .ascii("0"), (byte >> 4).hexDigit, byte.hexDigit]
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
        beginValue()
        bytes.append(decimal: number)
    }

    package mutating func field(_ name: StaticString, _ time: Timestamp?) {
        self.name(name)
        guard let time else { return literal("null") }
        literal("\"")
        time.write(to: &bytes)
        bytes.append(.ascii("\""))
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
