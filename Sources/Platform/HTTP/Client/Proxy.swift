import Basics
import Networking

/// Which CONNECT proxy, if any, leads to a host.
package struct ProxyRule: Hashable, Sendable {
    private let proxy: WebAddress
    private let exceptions: [String]

    /// `exceptions` is written as `NO_PROXY` is: hosts, domains, CIDR blocks or `*`, between commas.
    package init(proxy: WebAddress, exceptions: String = "") {
        self.proxy = proxy
        self.exceptions = exceptions.lowercased().split { $0 == "," || $0.isWhitespace }.map(String.init)
    }

    package func proxy(for target: HostAndPort) -> WebAddress? {
        let isException = exceptions.contains { entry in
            if let network = IPNetwork(entry), let address = IPAddress(target.host) { return network.contains(address) }
            let domain = entry.drop { $0 == "*" || $0 == "." }
            return entry == "*"
                || [target.host, target.description].contains { $0 == domain || $0.hasSuffix("." + domain) }
        }
        return isException ? nil : proxy
    }
}

/// The exchange that opens a tunnel through a proxy.
struct ProxyHandshake {
    private var answer: [UInt8] = []

    static func request(to target: HostAndPort, through proxy: WebAddress) -> String {
        let login = proxy.login.map { "Proxy-Authorization: Basic \(Base64.encode(Array($0.utf8)))\r\n" } ?? ""
        return "CONNECT \(target) HTTP/1.1\r\nHost: \(target)\r\n\(login)\r\n"
    }

    /// Returns whether the tunnel is open. Nothing can follow the answer, because in TLS the client speaks first.
    mutating func receive(_ bytes: ArraySlice<UInt8>) throws(NetworkError) -> Bool {
        answer += bytes
        guard answer.count <= 64 << 10 else { throw NetworkError(.proxy, "the proxy's answer is too long") }
        guard answer.contains("\r\n\r\n".utf8) else { return false }
        let statusLine = String(utf8: answer.prefix { $0 != 0x0D })
        guard statusLine.hasPrefix("HTTP/1."), statusLine.dropFirst("HTTP/1.1 ".count).hasPrefix("2") else {
            throw NetworkError(.proxy, "the proxy answered \(statusLine.quoted)")
        }
        return true
    }
}
