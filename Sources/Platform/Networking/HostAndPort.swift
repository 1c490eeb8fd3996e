import Basics

/// A host name or address, and a port.
package struct HostAndPort: Hashable, Sendable, CustomStringConvertible {
    package let host: String
    package let port: UInt16

    package init(host: String, port: UInt16) {
        self.host = host
        self.port = port
    }

    /// Reads `host:port` or `[v6]:port`.
    package init?(_ text: String, defaultPort: UInt16? = nil) {
        let host: String
        let portText: String?
        if text.hasPrefix("["), let (inside, rest) = text.dropFirst().split(once: "]") {
            guard IPAddress(inside) != nil, rest.isEmpty || rest.hasPrefix(":") else { return nil }
            (host, portText) = (inside, rest.isEmpty ? nil : String(rest.dropFirst()))
        } else {
            let parts = text.split(once: ":")
            (host, portText) = (parts?.before ?? text, parts?.after)
            guard (1...253).contains(host.utf8.count), host.isPlainName else { return nil }
        }
        guard let port = portText == nil ? defaultPort : UInt16(portText ?? "") else { return nil }
        self.init(host: host.lowercased(), port: port)
    }

    package var description: String { host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)" }
}
