import Basics
import Networking

/// An `http` or `https` URL.
package struct WebAddress: Hashable, Sendable, CustomStringConvertible {
    package let isSecure: Bool
    package let endpoint: HostAndPort
    /// `user:password`, decoded.
    package let login: String?
    /// With the query. Empty for none, and for `/`.
    package let path: String

    package init(secureHost host: String, port: UInt16 = 443) {
        (isSecure, endpoint, login, path) = (true, HostAndPort(host: host, port: port), nil, "")
    }

    package init?(_ text: String) {
        guard let (scheme, rest) = text.split(once: ":"), ["http", "https"].contains(scheme.lowercased()),
            rest.hasPrefix("//"), text.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F })
        else { return nil }
        isSecure = scheme.lowercased() == "https"
        let authority = rest.dropFirst(2).prefix { $0 != "/" && $0 != "?" }
        let at = authority.lastIndex(of: "@")
        let host = at.map { authority[$0...].dropFirst() } ?? authority
        guard let endpoint = HostAndPort(String(host), defaultPort: isSecure ? 443 : 80) else { return nil }
        self.endpoint = endpoint
        login = at.map { String(authority[..<$0]) }.map { percentDecoded($0.utf8.span) ?? $0 }
        let path = rest[authority.endIndex...]
        self.path = path == "/" ? "" : path.hasPrefix("?") ? "/" + path : String(path)
    }

    package var target: String { path.isEmpty ? "/" : path }

    package var authority: String {
        endpoint.port == (isSecure ? 443 : 80) && !endpoint.host.contains(":") ? endpoint.host : endpoint.description
    }

    /// Without the login and the path, either of which may be a secret.
    package var description: String { (isSecure ? "https://" : "http://") + authority }
}
