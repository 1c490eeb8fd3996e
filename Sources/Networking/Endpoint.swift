import Basics

/// A host name or address, and a port.
package struct Endpoint: Hashable, Sendable, CustomStringConvertible {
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
            guard (1...253).contains(host.utf8.count),
                host.utf8.allSatisfy({ $0.isAlphanumeric || "-._".utf8.contains($0) })
            else { return nil }
        }
        guard let port = portText == nil ? defaultPort : UInt16(portText ?? "") else { return nil }
        self.init(host: host.lowercased(), port: port)
    }

    package var description: String { host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)" }
}

package struct SocketAddress: Hashable, Sendable, CustomStringConvertible {
    package let ip: IPAddress
    package let port: UInt16

    package init(ip: IPAddress, port: UInt16) {
        self.ip = ip
        self.port = port
    }

    /// Reads an address to listen on. `localhost` is 127.0.0.1, and `:8080` is every address of both families.
    package init?(_ text: String) {
        guard let endpoint = Endpoint(text.hasPrefix(":") ? "[::]" + text : text),
            let ip = endpoint.host == "localhost" ? .loopback : IPAddress(endpoint.host)
        else { return nil }
        self.init(ip: ip, port: endpoint.port)
    }

    package var description: String { Endpoint(host: ip.description, port: port).description }
}
