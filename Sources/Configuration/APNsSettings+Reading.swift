import APNs
import Basics
import Cryptography
import Domain
import HTTP
import JSON

extension APNsSettings {
    private enum Key: String, Vocabulary {
        case key, environments, production, sandbox, proxy
        case bundleID = "bundle_id"
        case teamID = "team_id"
        case keyID = "key_id"
        case keyFile = "key_file"
        case certificateFile = "certificate_file"
        case certificatePassword = "certificate_password"
        case caFile = "ca_file"
        case maxConnections = "max_connections"
        case requestTimeout = "request_timeout"
        case pingInterval = "ping_interval"
    }

    private enum ServerKey: String, Vocabulary {
        case url, key
        case managementURL = "management_url"
        case teamID = "team_id"
        case keyID = "key_id"
        case keyFile = "key_file"
        case certificateFile = "certificate_file"
        case certificatePassword = "certificate_password"
    }

    init(reading setting: Setting, redial: Backoff) throws(ConfigurationError) {
        let section = try setting.section(Key.self)
        guard
            let bundleID = try section[.bundleID].value(
                "a bundle id, such as com.example.shop", { isBundleID($0) ? $0 : nil })
        else {
            throw section[.bundleID].missing("the app's bundle id")
        }
        if let suffix = PushType.allCases.map(\.topicSuffix).first(where: {
            $0.contains("-") || $0 == ".voip" ? bundleID.hasSuffix($0) : false
        }) {
            section[.bundleID].warn(
                "ends in \(suffix). Give the app's own id: Martlet adds the suffix of each push type.")
        }
        let shared = CredentialSettings(
            teamID: section[.teamID], keyID: section[.keyID], key: section[.key], keyFile: section[.keyFile],
            certificateFile: section[.certificateFile], certificatePassword: section[.certificatePassword])
        let environments = try Self.readEnvironments(section[.environments])
        var servers: [Server] = []
        for environment in environments + Environment.allCases.filter({ !environments.contains($0) }) {
            let group = section[environment == .production ? .production : .sandbox]
            if case .scalar = group.content, group.isSet {
                throw group.error("must be a group of settings. To choose it, write environments: [\(environment)].")
            }
            let own = try group.section(ServerKey.self)
            if environments.contains(environment) {
                servers.append(try Self.readServer(own, in: environment, shared: shared))
            } else if own.parent.isSet {
                own.parent.warn("has no effect, because environments does not list it.")
            }
        }
        if let team = servers.first?.credential.key?.teamID, bundleID.hasPrefix(team + ".") {
            section[.bundleID].warn("starts with the team id, as an App ID does. A bundle id has no such prefix.")
        }
        for case let app? in servers.map(\.credential.identity?.certificate.userID).distinct
        where app != bundleID && !app.hasPrefix(bundleID + ".") {
            section[.bundleID].warn("is not the app of the certificate, which is \(app.quoted).")
        }
        self.init(bundleID: bundleID, servers: servers)
        transport = try TransportSettings(caFile: section[.caFile], proxy: section[.proxy], redial: redial)
        transport.maxConnections = try section[.maxConnections].integer(in: 1...100) ?? transport.maxConnections
        transport.requestTimeout = try section[.requestTimeout].duration() ?? transport.requestTimeout
        transport.pingInterval = try section[.pingInterval].duration() ?? transport.pingInterval
    }

    private static func readEnvironments(_ setting: Setting) throws(ConfigurationError) -> [Environment] {
        var environments: [Environment] = []
        for entry in try setting.list() {
            if let environment = try entry.value(
                "production or sandbox", { try? Environment(reading: .string($0.lowercased())) })
            {
                environments.append(environment)
            }
        }
        return environments.isEmpty ? Environment.allCases : environments.distinct
    }

    private static func readServer(
        _ section: Section<ServerKey>, in environment: Environment, shared: CredentialSettings
    )
        throws(ConfigurationError) -> Server
    {
        let own = CredentialSettings(
            teamID: section[.teamID], keyID: section[.keyID], key: section[.key], keyFile: section[.keyFile],
            certificateFile: section[.certificateFile], certificatePassword: section[.certificatePassword])
        let address = try section[.url].serverAddress()

        if let host = address?.endpoint.host, host.hasSuffix(".push.apple.com"),
            (host.contains("sandbox") || host.contains("development")) != (environment == .sandbox)
        {
            section[.url].warn("is Apple's \(environment.other.rawValue) host.")
        }
        return Server(
            environment: environment, address: address, managementAddress: try section[.managementURL].serverAddress(),
            credential: try own.overriding(shared).read())
    }
}

extension TransportSettings {
    init(caFile: Setting, proxy: Setting, redial: Backoff) throws(ConfigurationError) {
        self.init()
        self.redial = redial
        extraRoots = try caFile.file(Certificate.all(inPEM:)) ?? []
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
