import Basics
import Networking

/// How to reach one server.
package struct ClientSettings: Sendable {
    package let server: WebAddress
    /// Nil for cleartext HTTP/2.
    package let tls: ClientTLS?
    package let transport: TransportSettings
    /// The response headers that the owner reads.
    package var keptHeaders: [String] = []
    /// An answer's body is cut off here.
    package var responseLimit: Int = 64 << 10
    /// Whether a server that lacks HTTP/2 is spoken to in HTTP/1.1.
    package var allowsHTTP1: Bool = false
    package var reach: Reach = .anywhere

    package init(server: WebAddress, tls: ClientTLS?, transport: TransportSettings = TransportSettings()) {
        self.server = server
        self.tls = tls
        self.transport = transport
    }

    var proxy: WebAddress? { transport.proxy?.proxy(for: server.endpoint) }

    /// The pseudo-headers that every request to this server shares.
    package func headers(method: String) -> HeaderBlock {
        HeaderBlock([
            Header(":method", method), Header(":scheme", tls == nil ? "http" : "https"),
            Header(":authority", server.authority),
        ])
    }
}

/// How a request ended. Every request ends in exactly one of these.
package enum ClientResult: Sendable {
    case answered(Response)
    /// The server says that it did not act on the request, so sending it again cannot repeat it.
    case notProcessed
    /// The server may or may not have acted on it.
    case failed(NetworkError)
}
