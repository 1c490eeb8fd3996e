import Basics

/// Turns UTF-16 into UTF-8 and drops a byte order mark, a piece at a time. Other bytes pass as they are, for whoever
/// reads a value to judge.
struct TextDecoder {
    private var encoding: TextEncoding?
    private var held: [UInt8] = []

    mutating func decode(_ piece: [UInt8], isLast: Bool) -> [UInt8] {
        held += piece
        if encoding == nil {
            guard held.count >= 4 || isLast else { return [] }
            let detected = TextEncoding.detected(in: held)
            held.removeFirst(detected.markLength)
            encoding = detected.encoding
        }
        guard case .utf16(let high) = encoding else { return exchange(&held, with: []) }
        var units = held[...].utf16Units(highByteAt: high)
        if !isLast, units.last.map(UTF16.isLeadSurrogate) == true { units.removeLast() }
        held.removeFirst(2 * units.count)
        return Array(String(decoding: units, as: UTF16.self).utf8)
    }
}
