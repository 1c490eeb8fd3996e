package enum Hex {
    package static func encode(_ bytes: [UInt8]) -> String {
        String(utf8: bytes.flatMap { [($0 >> 4).hexDigit, $0.hexDigit] })
    }

    package static func decode(_ text: String) -> [UInt8]? {
        let digits = text.utf8.compactMap(\.hexValue)
        guard digits.count == text.utf8.count, digits.count.isMultiple(of: 2) else { return nil }
        return stride(from: 0, to: digits.count, by: 2).map { digits[$0] << 4 | digits[$0 + 1] }
    }
}
