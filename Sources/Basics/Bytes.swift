extension UInt8 {
    @inlinable
    package static func ascii(_ scalar: Unicode.Scalar) -> UInt8 { UInt8(truncatingIfNeeded: scalar.value) }

    @inlinable
    package var isDigit: Bool { self >= .ascii("0") && self <= .ascii("9") }

    @inlinable
    package var isLetter: Bool { self | 0x20 >= .ascii("a") && self | 0x20 <= .ascii("z") }

    @inlinable
    package var isAlphanumeric: Bool { isDigit || isLetter }

    @inlinable
    package var isControl: Bool { self < 0x20 || self == 0x7F }

    /// The value of a hex digit in either case.
    @inlinable
    package var hexValue: UInt8? {
        if isDigit { return self - .ascii("0") }
        return self | 0x20 >= .ascii("a") && self | 0x20 <= .ascii("f") ? (self | 0x20) - .ascii("a") + 10 : nil
    }

    /// The lower-case hex digit for the low four bits.
    @inlinable
    package var hexDigit: UInt8 { (self & 15) + (self & 15 < 10 ? .ascii("0") : .ascii("a") - 10) }
}

extension [UInt8] {
    package mutating func append(text: String) {
        var text = text
        text.withUTF8 { append(contentsOf: $0) }
    }

    package mutating func append(literal: StaticString) {
        literal.withUTF8Buffer { append(contentsOf: $0) }
    }

    package mutating func append(decimal value: Int) {
        if value >= 0, value < 10 { append(.ascii("0") + UInt8(value)) } else { append(text: String(value)) }
    }
}

extension String {
    /// Bytes that are not UTF-8 become U+FFFD.
    @inlinable
    package init(utf8 bytes: some Collection<UInt8>) { self.init(decoding: bytes, as: UTF8.self) }
}
