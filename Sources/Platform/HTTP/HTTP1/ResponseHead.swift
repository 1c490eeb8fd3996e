import Basics

/// An HTTP/1.1 status line and headers, and what they say about the body and the connection.
package struct ResponseHead: MessageHead {
    package let status: Int
    package var headers: [Header] = []
    /// Nil for a chunked body, and `Int.max` for one that ends with the connection.
    package private(set) var contentLength: Int? = .max
    package private(set) var keepsAlive: Bool

    package init(firstLine line: Span<UInt8>) throws(Refusal) {
        let words: [Substring] = String(utf8: line).split(separator: " ", maxSplits: 2)
        guard words.count >= 2, words[0].hasPrefix("HTTP/1."), let status = Int(words[1]), (100...999).contains(status)
        else { throw .malformed("The first line must be HTTP/1.1 and a status.") }
        self.status = status
        keepsAlive = words[0] != "HTTP/1.0"
    }

    package mutating func settleFraming() throws(Refusal) {
        if status < 200 || status == 204 || status == 304 {
            contentLength = 0
        } else if let coding = headers["transfer-encoding"] {
            contentLength = coding.lowercased().hasSuffix("chunked") ? nil : .max
        } else if let text = headers["content-length"] {
            guard let length = Int(text), length >= 0 else { throw .malformed("Content-Length must be a number.") }
            contentLength = length
        }
        if contentLength == .max || headers["connection"]?.lowercased().contains("close") == true { keepsAlive = false }
    }
}
