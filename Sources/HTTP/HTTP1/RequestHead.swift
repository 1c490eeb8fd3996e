import Basics

/// An HTTP/1.1 request line and headers, and what they say about the body and the connection.
package struct RequestHead: Equatable {
    package let method: String
    package let target: String
    package let isHTTP10: Bool
    package var headers: [Header] = []
    /// Nil for a chunked body.
    package private(set) var contentLength: Int? = 0
    package private(set) var keepsAlive: Bool
    package private(set) var expectsContinue: Bool = false

    init(requestLine line: ArraySlice<UInt8>) throws(Refusal) {
        let parts = line.split(separator: .ascii(" "), maxSplits: 3, omittingEmptySubsequences: false)
        guard parts.count == 3, Self.isToken(parts[0]), !parts[1].isEmpty, !parts[1].contains(where: \.isControl),
            parts[2].starts(with: "HTTP/".utf8), let target = String(validating: parts[1], as: UTF8.self)
        else { throw .malformed("The first line must be a method, a percent-encoded path and HTTP/1.1.") }
        let version = String(utf8: parts[2])
        guard version == "HTTP/1.1" || version == "HTTP/1.0" else {
            throw Refusal(status: 505, code: "unsupported_version", detail: "Use HTTP/1.1 or HTTP/2.")
        }
        method = String(utf8: parts[0])
        self.target = Self.withoutOrigin(target)
        isHTTP10 = version == "HTTP/1.0"
        keepsAlive = !isHTTP10
        headers.reserveCapacity(8)
    }

    static func header(_ line: ArraySlice<UInt8>) throws(Refusal) -> Header {
        guard let colon = line.firstIndex(of: .ascii(":")), isToken(line[..<colon]) else {
            throw .malformed("A header must be a name, a colon and a value, on one line.")
        }
        var value = line[(colon + 1)...].drop { $0 == 0x20 || $0 == 0x09 }
        while value.last == 0x20 || value.last == 0x09 { value = value.dropLast() }
        guard !value.contains(where: { $0.isControl && $0 != 0x09 }) else {
            throw .malformed("A header's value holds a control character.")
        }
        return Header(String(utf8: line[..<colon].map { $0.isLetter ? $0 | 0x20 : $0 }), String(utf8: value))
    }

    /// To call once all the headers are in.
    mutating func settleFraming() throws(Refusal) {
        var (hosts, lengths, codings): (Int, Int, Int) = (0, 0, 0)
        for header in headers {
            switch header.name {
            case "host": hosts += 1
            case "content-length":
                lengths += 1
                guard header.value.utf8.allSatisfy(\.isDigit), !header.value.isEmpty else {
                    throw .malformed("Content-Length must be a number.")
                }
                contentLength = Int(header.value) ?? .max
            case "transfer-encoding":
                codings += 1
                guard header.value.lowercased() == "chunked", !isHTTP10 else {
                    throw .malformed("The only Transfer-Encoding taken is chunked, over HTTP/1.1.")
                }
                contentLength = nil
            case "connection":
                let options = header.value.lowercased().split(separator: ",").map(\.trimmed)
                keepsAlive = !options.contains("close") && (keepsAlive || isHTTP10 && options.contains("keep-alive"))
            case "expect": expectsContinue = !isHTTP10 && header.value.lowercased() == "100-continue"
            default: break
            }
        }
        guard lengths + codings <= 1 else { throw .malformed("Send one Content-Length or one Transfer-Encoding.") }
        guard hosts == 1 || hosts == 0 && isHTTP10 else { throw .malformed("Send exactly one Host header.") }
    }

    /// Clients that think they are talking to a proxy send a whole URL.
    private static func withoutOrigin(_ target: String) -> String {
        guard target.utf8.first != .ascii("/"), let scheme = target.firstRange(of: "://") else { return target }
        return String(target[scheme.upperBound...].drop { $0 != "/" && $0 != "?" })
    }

    private static func isToken(_ bytes: ArraySlice<UInt8>) -> Bool {
        !bytes.isEmpty
            && bytes.allSatisfy { $0.isAlphanumeric || $0 == .ascii("-") || "!#$%&'*+.^_`|~".utf8.contains($0) }
    }
}
