/// Turns UTF-16 into UTF-8 and drops a byte order mark, a piece at a time. Other bytes pass as they are, for whoever
/// reads a value to judge.
struct TextDecoder {
    private enum Encoding {
        case bytes
        case utf16(highByteAt: Int)
    }

    private var encoding: Encoding?
    private var held: [UInt8] = []

    mutating func decode(_ piece: [UInt8], isLast: Bool) -> [UInt8] {
        held += piece
        if encoding == nil {
            guard held.count >= 4 || isLast else { return [] }
            chooseEncoding()
        }
        guard case .utf16(let high) = encoding else { return exchange(&held, with: []) }
        var units = stride(from: 0, to: held.count - 1, by: 2).map {
            UInt16(held[$0 + high]) << 8 | UInt16(held[$0 + 1 - high])
        }
        if !isLast, units.last.map(UTF16.isLeadSurrogate) == true { units.removeLast() }
        held.removeFirst(2 * units.count)
        return Array(String(decoding: units, as: UTF16.self).utf8)
    }

    private mutating func chooseEncoding() {
        let marks: [([UInt8], Encoding)] = [
            ([0xEF, 0xBB, 0xBF], .bytes), ([0xFF, 0xFE], .utf16(highByteAt: 1)), ([0xFE, 0xFF], .utf16(highByteAt: 0)),
        ]
        if let (mark, marked) = marks.first(where: { held.starts(with: $0.0) }) {
            held.removeFirst(mark.count)
            encoding = marked
        } else {
            encoding = held.prefix(2).firstIndex(of: 0).map { .utf16(highByteAt: $0) } ?? .bytes
        }
    }
}
