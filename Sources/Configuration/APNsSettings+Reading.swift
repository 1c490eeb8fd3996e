import APNs
import Basics
import Cryptography
import Engine
import HTTP
import JSON
import Model

extension APNsSettings {
    private enum Key: String, Vocabulary {
        case environments, production, sandbox
        case bundleID = "bundle_id"
    }

    private enum ServerKey: String, Vocabulary {
        case url
        case managementURL = "management_url"
    }

    init(reading setting: Setting, redial: Backoff) throws(ConfigurationError) {
        let section = try setting.section(Key.self, besides: CredentialSettings.Key.words + TransportSettings.Key.words)
        guard
            let bundleID = try section[.bundleID].value(
                "a bundle id, such as com.example.shop", { $0.isPlainName ? $0 : nil })
        else {
            throw section[.bundleID].missing("the app's bundle id")
        }
        if let suffix = PushType.allCases.map(\.topicSuffix).first(where: {
            $0.contains("-") || $0 == ".voip" ? bundleID.hasSuffix($0) : false
        }) {
            section[.bundleID].warn(
                "ends in \(suffix). Give the app's own id: Martlet adds the suffix of each push type.")
        }
        let shared = try CredentialSettings(in: setting)
        let environments = try Self.readEnvironments(section[.environments])
        var servers: [Server] = []
        for environment in environments + Environment.allCases.filter({ !environments.contains($0) }) {
            let group = section[environment == .production ? .production : .sandbox]
            if case .scalar = group.content, group.isSet {
                throw group.error("must be a group of settings. To choose it, write environments: [\(environment)].")
            }
            let own = try group.section(ServerKey.self, besides: CredentialSettings.Key.words)
            if environments.contains(environment) {
                servers.append(try Self.readServer(own, in: environment, shared: shared))
            } else if own.parent.hasValues {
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
        transport = try TransportSettings(reading: setting, redial: redial)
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
        let own = try CredentialSettings(in: section.parent)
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
