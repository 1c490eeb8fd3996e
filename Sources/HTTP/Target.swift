import Basics

/// A request's path and query, decoded.
package struct Target: Equatable, Sendable {
    package struct Parameter: Equatable, Sendable {
        package let name: String
        package let value: String
    }

    package private(set) var segments: [String] = []
    package private(set) var query: [Parameter] = []

    /// Nil when a percent escape is broken, or spells something that is not UTF-8.
    package init?(_ text: String) {
        let bytes = Array(text.utf8)
        let queryStart = bytes.firstIndex(of: .ascii("?")) ?? bytes.count
        segments.reserveCapacity(5)
        var start = 0
        for index in 0...queryStart where index == queryStart || bytes[index] == .ascii("/") {
            defer { start = index + 1 }
            guard start < index else { continue }
            guard let segment = percentDecoded(bytes[start..<index]) else { return nil }
            segments.append(segment)
        }
        guard queryStart < bytes.count else { return }
        for pair in bytes[(queryStart + 1)...].split(separator: .ascii("&")) {
            let spaced = pair.map { $0 == .ascii("+") ? .ascii(" ") : $0 }
            let equals = spaced.firstIndex(of: .ascii("=")) ?? spaced.count
            guard let name = percentDecoded(spaced[..<equals]),
                let value = percentDecoded(spaced[equals...].dropFirst())
            else { return nil }
            query.append(Parameter(name: name, value: value))
        }
    }
}

func percentDecoded(_ text: ArraySlice<UInt8>) -> String? {
    if text.allSatisfy({ $0 != .ascii("%") && $0 < 0x80 }) { return String(utf8: text) }
    var (rest, bytes): (ArraySlice<UInt8>, [UInt8]) = (text, [])
    while let byte = rest.popFirst() {
        guard byte == .ascii("%") else {
            bytes.append(byte)
            continue
        }
        guard let high = rest.popFirst()?.hexValue, let low = rest.popFirst()?.hexValue else { return nil }
        bytes.append(high << 4 | low)
    }
    return String(validating: bytes, as: UTF8.self)
}

/// Makes any text safe as one path segment or query value.
package func percentEncoded(_ text: String) -> String {
    let bytes = text.utf8.flatMap { byte -> [UInt8] in
        byte.isAlphanumeric || "-._~".utf8.contains(byte) ? [byte] : [.ascii("%"), (byte >> 4).hexDigit, byte.hexDigit]
    }
    return String(utf8: bytes)
}
