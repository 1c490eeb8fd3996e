/// How a text is encoded, as its first bytes tell.
package enum TextEncoding: Equatable, Sendable {
    /// UTF-8, or whatever else, for the reader that follows to judge.
    case bytes
    case utf16(highByteAt: Int)

    /// By the byte order mark, or by the zero that UTF-16 has beside a plain first letter.
    package static func detected(in start: [UInt8]) -> (encoding: TextEncoding, markLength: Int) {
        guard start.count >= 2 else { return (.bytes, 0) }
        switch (start[0], start[1]) {
        case (0xEF, 0xBB) where start.count >= 3 && start[2] == 0xBF: return (.bytes, 3)
        case (0xFF, 0xFE): return (.utf16(highByteAt: 1), 2)
        case (0xFE, 0xFF): return (.utf16(highByteAt: 0), 2)
        case (1..., 0): return (.utf16(highByteAt: 1), 0)
        case (0, 1...): return (.utf16(highByteAt: 0), 0)
        default: return (.bytes, 0)
        }
    }
}

/// Undoes what Windows editors and PowerShell do to text: a byte order mark, or UTF-16.
/// Anything else is returned as it is.
package func normalizedUTF8(_ bytes: [UInt8]) -> [UInt8] {
    let (encoding, markLength) = TextEncoding.detected(in: bytes)
    guard case .utf16(let high) = encoding else { return markLength == 0 ? bytes : Array(bytes[markLength...]) }
    guard bytes.count.isMultiple(of: 2) else { return bytes }
    return String(validating: bytes[markLength...].utf16Units(highByteAt: high), as: UTF16.self).map { Array($0.utf8) }
        ?? bytes
}

extension ArraySlice<UInt8> {
    /// An odd last byte is left out.
    package func utf16Units(highByteAt high: Int) -> [UInt16] {
        stride(from: startIndex, to: endIndex - 1, by: 2).map {
            UInt16(self[$0 + high]) << 8 | UInt16(self[$0 + 1 - high])
        }
    }
}
