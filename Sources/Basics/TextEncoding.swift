/// Undoes what Windows editors and PowerShell do to text: a byte order mark, or UTF-16.
/// Anything else is returned as it is, for the reader that follows to judge.
package func normalizedUTF8(_ bytes: [UInt8]) -> [UInt8] {
    guard bytes.count >= 2 else { return bytes }
    switch (bytes[0], bytes[1]) {
    case (0xEF, 0xBB) where bytes.count >= 3 && bytes[2] == 0xBF: return Array(bytes.dropFirst(3))
    case (0xFF, 0xFE): return fromUTF16(bytes.dropFirst(2), highByteAt: 1) ?? bytes
    case (0xFE, 0xFF): return fromUTF16(bytes.dropFirst(2), highByteAt: 0) ?? bytes
    case (1..., 0): return fromUTF16(bytes[...], highByteAt: 1) ?? bytes
    case (0, 1...): return fromUTF16(bytes[...], highByteAt: 0) ?? bytes
    default: return bytes
    }
}

private func fromUTF16(_ bytes: ArraySlice<UInt8>, highByteAt high: Int) -> [UInt8]? {
    guard bytes.count.isMultiple(of: 2) else { return nil }
    let units = stride(from: bytes.startIndex, to: bytes.endIndex, by: 2).map {
        UInt16(bytes[$0 + high]) << 8 | UInt16(bytes[$0 + 1 - high])
    }
    return String(validating: units, as: UTF16.self).map { Array($0.utf8) }
}
