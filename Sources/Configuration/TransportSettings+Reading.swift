import Basics
import Cryptography
import HTTP
import JSON

extension TransportSettings {
    enum Key: String, Vocabulary {
        case proxy
        case caFile = "ca_file"
        case maxConnections = "max_connections"
        case requestTimeout = "request_timeout"
        case pingInterval = "ping_interval"
    }

    /// The settings that every provider's group has.
    init(reading group: Setting, redial: Backoff) throws(ConfigurationError) {
        let section = Section<Key>(parent: group, entries: try group.entries())
        self.init()
        self.redial = redial
        maxConnections = try section[.maxConnections].integer(in: 1...100) ?? maxConnections
        requestTimeout = try section[.requestTimeout].duration() ?? requestTimeout
        pingInterval = try section[.pingInterval].duration() ?? pingInterval
        extraRoots = try section[.caFile].file(cachedIn: \.roots, Certificate.all(inPEM:)) ?? []
        let proxy = section[.proxy]
        let form = "http://[user:password@]host:port"
        func parse(_ text: String) -> WebAddress? {
            WebAddress(text.contains("://") ? text : "http://" + text).flatMap { $0.isSecure ? nil : $0 }
        }
        let variables = proxy.source.variables
        if let address = try proxy.value(form, parse) {
            self.proxy = ProxyRule(proxy: address)
        } else if let text = variables.value(of: "HTTPS_PROXY") ?? variables.value(of: "https_proxy") {
            guard let address = parse(text) else {
                throw proxy.error("comes from the variable HTTPS_PROXY, which must be \(form).")
            }
            self.proxy = ProxyRule(
                proxy: address, exceptions: variables.value(of: "NO_PROXY") ?? variables.value(of: "no_proxy") ?? "")
        }
    }
}

extension Setting {
    func serverAddress() throws(ConfigurationError) -> WebAddress? {
        try value("https://host or https://host:port, with no path") { text in
            WebAddress(text).flatMap { $0.isSecure && $0.path.isEmpty && $0.login == nil ? $0 : nil }
        }
    }
}
