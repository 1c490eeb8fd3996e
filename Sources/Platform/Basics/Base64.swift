/// RFC 4648.
package enum Base64 {
    private static let shared: [UInt8] = Array("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789".utf8)

    package static func encode(_ bytes: [UInt8]) -> String {
        let digits = digits(of: bytes, alphabet: shared + "+/".utf8)
        return String(utf8: digits + repeatElement(.ascii("="), count: (4 - digits.count % 4) % 4))
    }

    /// The URL alphabet without padding, as JWTs use it.
    package static func encodeURL(_ bytes: [UInt8]) -> String {
        String(utf8: digits(of: bytes, alphabet: shared + "-_".utf8))
    }

    /// Reads either alphabet, padded or not.
    package static func decode(_ text: some StringProtocol) -> [UInt8]? {
        var digits = Array(text.utf8)[...]
        for _ in 0..<2 where digits.last == .ascii("=") { digits.removeLast() }
        var bytes: [UInt8] = []
        var (bits, bitCount): (UInt32, Int) = (0, 0)
        for digit in digits {
            guard let value = value(of: digit) else { return nil }
            bits = bits << 6 | UInt32(value)
            bitCount += 6
            if bitCount >= 8 {
                bitCount -= 8
                bytes.append(UInt8(truncatingIfNeeded: bits >> bitCount))
            }
        }
        // No encoder leaves a lone digit or stray bits at the end.
        return bitCount < 6 && bits & (1 << bitCount - 1) == 0 ? bytes : nil
    }

    private static func value(of digit: UInt8) -> UInt8? {
        switch digit {
        case .ascii("A") ... .ascii("Z"): digit - .ascii("A")
        case .ascii("a") ... .ascii("z"): digit - .ascii("a") + 26
        case .ascii("0") ... .ascii("9"): digit - .ascii("0") + 52
        case .ascii("+"), .ascii("-"): 62
        case .ascii("/"), .ascii("_"): 63
        default: nil
        }
    }

    private static func digits(of bytes: [UInt8], alphabet: [UInt8]) -> [UInt8] {
        var digits: [UInt8] = []
        var (bits, bitCount): (Int, Int) = (0, 0)
        for byte in bytes {
            bits = bits << 8 | Int(byte)
            bitCount += 8
            while bitCount >= 6 {
                bitCount -= 6
                digits.append(alphabet[bits >> bitCount & 63])
            }
        }
        if bitCount > 0 { digits.append(alphabet[bits << (6 - bitCount) & 63]) }
        return digits
    }
}
