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
        let bytes = text.utf8.span
        segments.reserveCapacity(5)
        var (start, end): (Int, Int) = (0, 0)
        repeat {
            start = end
            while end < bytes.count, bytes[end] != .ascii("/"), bytes[end] != .ascii("?") { end += 1 }
            if start < end {
                guard let segment = percentDecoded(bytes.extracting(start..<end)) else { return nil }
                segments.append(segment)
            }
            end += 1
        } while end <= bytes.count && bytes[end - 1] == .ascii("/")
        guard end < bytes.count else { return }
        for pair in text.utf8.dropFirst(end).split(separator: .ascii("&")) {
            let spaced = pair.map { $0 == .ascii("+") ? .ascii(" ") : $0 }
            let equals = spaced.firstIndex(of: .ascii("=")) ?? spaced.count
            guard let name = percentDecoded(spaced.span.extracting(first: equals)),
                let value = percentDecoded(spaced.span.extracting(droppingFirst: equals + 1))
            else { return nil }
            query.append(Parameter(name: name, value: value))
        }
    }
}

func percentDecoded(_ text: Span<UInt8>) -> String? {
    guard text.contains(where: { $0 == .ascii("%") }) else { return String(validating: text) }
    var (next, bytes): (Int, [UInt8]) = (0, [])
    while next < text.count {
        if text[next] == .ascii("%") {
            guard next + 2 < text.count, let high = text[next + 1].hexValue, let low = text[next + 2].hexValue else {
                return nil
            }
            bytes.append(high << 4 | low)
            next += 3
        } else {
            bytes.append(text[next])
            next += 1
        }
    }
    return String(validating: bytes.span)
}
