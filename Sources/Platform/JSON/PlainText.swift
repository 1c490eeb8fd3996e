extension Span<UInt8> {
    /// The place of the first byte from `start` on that a JSON string must escape, or else the end.
    func endOfPlainText(from start: Int) -> Int {
        var end = start
        while end <= count - 8, !bytes.unsafeLoadUnaligned(fromByteOffset: end, as: UInt64.self).holdsByteToEscape {
            end += 8
        }
        while end < count, self[end] >= 0x20, self[end] != 0x22, self[end] != 0x5C { end += 1 }
        return end
    }
}

extension UInt64 {
    /// Tests eight bytes at once for a control character, a quote or a backslash. Taking a limit from a byte that is
    /// below it sets a high bit that the byte did not have, and XOR turns the byte that is sought into zero.
    fileprivate var holdsByteToEscape: Bool {
        func eight(_ byte: UInt64) -> UInt64 { byte * 0x0101_0101_0101_0101 }
        let borrows = (self &- eight(0x20)) | ((self ^ eight(0x22)) &- eight(1)) | ((self ^ eight(0x5C)) &- eight(1))
        return borrows & ~self & eight(0x80) != 0
    }
}
