package struct SocketAddress: Hashable, Sendable, CustomStringConvertible {
    package let ip: IPAddress
    package let port: UInt16

    package init(ip: IPAddress, port: UInt16) {
        self.ip = ip
        self.port = port
    }

    /// Reads an address to listen on. `localhost` is 127.0.0.1, and `:8080` is every address of both families.
    package init?(_ text: String) {
        guard let endpoint = HostAndPort(text.hasPrefix(":") ? "[::]" + text : text),
            let ip = endpoint.host == "localhost" ? .loopback : IPAddress(endpoint.host)
        else { return nil }
        self.init(ip: ip, port: endpoint.port)
    }

    package var description: String { HostAndPort(host: ip.description, port: port).description }
}
