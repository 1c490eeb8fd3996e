import Basics

package struct JSONSyntaxError: Error, Equatable, CustomStringConvertible {
    package let problem: String
    package let line: Int
    package let column: Int

    package var description: String { "\(problem) at line \(line), column \(column)" }
}

extension JSON {
    package static let depthLimit: Int = 64

    /// Reads RFC 8259 strictly: one value, valid UTF-8, nested at most `depthLimit` deep.
    package init(parsing bytes: [UInt8]) throws(JSONSyntaxError) {
        var parser = JSONParser(bytes: bytes)
        self = try parser.document()
    }
}

private struct JSONParser {
    let bytes: [UInt8]
    var position: Int = 0

    /// Zero at the end, which no rule of the grammar accepts.
    private var current: UInt8 { position < bytes.count ? bytes[position] : 0 }

    mutating func document() throws(JSONSyntaxError) -> JSON {
        let value = try value(depth: 0)
        skipSpace()
        guard position == bytes.count else { throw expected("nothing more after the value") }
        return value
    }

    private mutating func value(depth: Int) throws(JSONSyntaxError) -> JSON {
        skipSpace()
        switch current {
        case .ascii("\""): return .string(try string())
        case .ascii("{"): return try object(depth: depth + 1)
        case .ascii("["): return try array(depth: depth + 1)
        case .ascii("t"): return try word("true", meaning: .bool(true))
        case .ascii("f"): return try word("false", meaning: .bool(false))
        case .ascii("n"): return try word("null", meaning: .null)
        case .ascii("-"), .ascii("0") ... .ascii("9"): return try number()
        default: throw expected("a value")
        }
    }

    private mutating func object(depth: Int) throws(JSONSyntaxError) -> JSON {
        try open(depth: depth)
        if take("}") { return .object([]) }
        var members: [JSON.Member] = []
        members.reserveCapacity(depth == 1 ? 8 : 1)
        repeat {
            skipSpace()
            guard current == .ascii("\"") else { throw expected("a name in double quotes") }
            let name = try string()
            guard take(":") else { throw expected("a colon") }
            members.append(JSON.Member(name, try value(depth: depth)))
        } while take(",")
        guard take("}") else { throw expected("a comma or }") }
        return .object(members)
    }

    private mutating func array(depth: Int) throws(JSONSyntaxError) -> JSON {
        try open(depth: depth)
        if take("]") { return .array([]) }
        var elements: [JSON] = []
        repeat { elements.append(try value(depth: depth)) } while take(",")
        guard take("]") else { throw expected("a comma or ]") }
        return .array(elements)
    }

    private mutating func open(depth: Int) throws(JSONSyntaxError) {
        guard depth <= JSON.depthLimit else { throw error("nesting deeper than \(JSON.depthLimit) levels") }
        position += 1
    }

    private mutating func word(_ word: String, meaning value: JSON) throws(JSONSyntaxError) -> JSON {
        guard bytes[position...].starts(with: word.utf8) else { throw expected("a value") }
        position += word.utf8.count
        return value
    }

    private mutating func number() throws(JSONSyntaxError) -> JSON {
        let start = position
        if current == .ascii("-") { position += 1 }
        if current == .ascii("0") { position += 1 } else { try digits() }
        if current == .ascii(".") {
            position += 1
            try digits()
        }
        if current | 0x20 == .ascii("e") {
            position += 1
            if current == .ascii("+") || current == .ascii("-") { position += 1 }
            try digits()
        }
        return .number(String(utf8: bytes.span.extracting(start..<position)))
    }

    private mutating func digits() throws(JSONSyntaxError) {
        guard current.isDigit else { throw expected("a digit") }
        while current.isDigit { position += 1 }
    }

    private mutating func string() throws(JSONSyntaxError) -> String {
        position += 1
        var text = try unescapedRun()
        while current == .ascii("\\") {
            text.unicodeScalars.append(try escape())
            text += try unescapedRun()
        }
        guard current == .ascii("\"") else {
            throw position < bytes.count ? error("an unescaped control character") : expected("a closing quote")
        }
        position += 1
        return text
    }

    private mutating func unescapedRun() throws(JSONSyntaxError) -> String {
        let end = bytes.span.endOfPlainText(from: position)
        guard let text = String(validating: bytes.span.extracting(position..<end)) else {
            throw error("text that is not UTF-8")
        }
        position = end
        return text
    }

    private mutating func escape() throws(JSONSyntaxError) -> Unicode.Scalar {
        position += 1
        let scalar: Unicode.Scalar
        switch current {
        case .ascii("\""), .ascii("\\"), .ascii("/"): scalar = Unicode.Scalar(current)
        case .ascii("b"): scalar = "\u{8}"
        case .ascii("f"): scalar = "\u{C}"
        case .ascii("n"): scalar = "\n"
        case .ascii("r"): scalar = "\r"
        case .ascii("t"): scalar = "\t"
        case .ascii("u"): return try unicodeEscape()
        default: throw error("an unknown escape")
        }
        position += 1
        return scalar
    }

    private mutating func unicodeEscape() throws(JSONSyntaxError) -> Unicode.Scalar {
        var code = try codeUnit()
        if (0xD800..<0xDC00).contains(code), bytes[position...].starts(with: "\\u".utf8) {
            position += 1
            let low = try codeUnit()
            if (0xDC00..<0xE000).contains(low) { code = 0x10000 + (code - 0xD800) << 10 + (low - 0xDC00) }
        }
        guard let scalar = Unicode.Scalar(code) else {
            throw error("half of a surrogate pair (was the text cut in the middle of an emoji?)")
        }
        return scalar
    }

    /// Reads the `u` and its four digits.
    private mutating func codeUnit() throws(JSONSyntaxError) -> UInt32 {
        var code: UInt32 = 0
        for _ in 0..<4 {
            position += 1
            guard let digit = current.hexValue else { throw expected("four hex digits") }
            code = code << 4 | UInt32(digit)
        }
        position += 1
        return code
    }

    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        skipSpace()
        guard current == .ascii(mark) else { return false }
        position += 1
        return true
    }

    private mutating func skipSpace() {
        while current == 0x20 || current == 0x0A || current == 0x0D || current == 0x09 { position += 1 }
    }

    private func expected(_ what: String) -> JSONSyntaxError {
        guard position < bytes.count else { return error("expected \(what), but the text ends") }
        let found = String(utf8: bytes[position...].prefix(4)).unicodeScalars.first
        switch found {
        case "\u{201C}", "\u{201D}", "\u{2018}", "\u{2019}": return error("expected \(what), but found a curly quote")
        case "'": return error("expected \(what), but found a single quote")
        case "/", "#": return error("expected \(what), but found a comment")
        case "}", "]": return error("expected \(what), but found a closing bracket (is there a comma too many?)")
        case let scalar? where scalar.isInvisible: return error("expected \(what), but found an invisible character")
        default: return error("expected \(what)")
        }
    }

    private func error(_ problem: String) -> JSONSyntaxError {
        let before = bytes.prefix(position)
        let lineStart = before.lastIndex(of: 0x0A).map { $0 + 1 } ?? 0
        return JSONSyntaxError(
            problem: problem, line: before.count { $0 == 0x0A } + 1,
            column: before[lineStart...].count { $0 & 0xC0 != 0x80 } + 1)
    }
}
