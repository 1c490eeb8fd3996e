import Basics
import Cryptography
import Engine
import EventLoop
import HTTP
import JSON
import Model
import Networking
import ProviderSupport

/// Apple's push service, set up for one app.
@Loop
package final class APNsProvider: Provider {
    package nonisolated let settings: APNsSettings
    private nonisolated let renderer: PayloadRenderer
    private let clients: [Environment: (push: ClientSettings, management: ChannelManager)]
    private let clock: any Clock

    package nonisolated init(settings: APNsSettings, trust: TrustStore, clock: any Clock) throws(CryptographyError) {
        self.settings = settings
        self.clock = clock
        renderer = PayloadRenderer(bundleID: settings.bundleID, attachmentKey: settings.attachmentKey)
        var clients: [Environment: (push: ClientSettings, management: ChannelManager)] = [:]
        let anonymous: ClientTLS = ClientTLS(trust: trust, extraRoots: settings.transport.extraRoots)
        for server in settings.servers {
            let tls: ClientTLS = try anonymous.presenting(server.credential.identity)
            let management = ClientSettings(server: server.managementAddress, tls: tls, transport: settings.transport)
            clients[server.environment] = (
                ClientSettings(server: server.address, tls: tls, transport: settings.transport),
                ChannelManager(
                    client: management, key: server.credential.key, bundleID: settings.bundleID, clock: clock)
            )
        }
        self.clients = clients
    }

    package nonisolated var kind: ProviderKind { .apns }
    package nonisolated var environments: [Environment] { settings.servers.map(\.environment) }

    package nonisolated func render(_ message: Message, in context: RenderContext) throws -> Rendering {
        try renderer.render(message, in: context)
    }

    package nonisolated func surelyCarries(_ submission: Submission) -> Bool { renderer.surelyFits(submission) }

    package nonisolated func makeFallback(from environment: Environment) -> (any Fallback)? {
        EnvironmentFallback(from: environment, among: environments)
    }

    package nonisolated func trouble(_ answer: Answer, in environment: Environment) -> ProviderError {
        let reason: String = answer.reason ?? ""
        return ProviderError(
            answer, in: environment, hint: Reason(rawValue: reason)?.hint ?? hint(reason: reason, status: answer.status)
        )
    }

    package nonisolated func hint(reason: String, status: Int?) -> String {
        APNsHints.hint(reason: reason, status: status)
    }

    package func makeLink(to environment: Environment) -> (any Link)? {
        let key = settings.servers.first { $0.environment == environment }?.credential.key
        return clients[environment].map {
            APNsLink(client: $0.push, in: environment, key: key, renderer: renderer, clock: clock)
        }
    }

    package func checkCredential(in environment: Environment) async -> ProviderError? {
        guard let link = makeLink(to: environment) else { return nil }
        return await probe(
            link, in: environment, token: String(repeating: "0", count: 64),
            within: settings.transport.requestTimeout * 2, on: clock)
    }
}

extension APNsProvider: Broadcaster {
    package func createChannel(in environment: Environment, storesLatest: Bool) async throws(ProviderError) -> ChannelID
    {
        try await manager(for: environment).create(in: environment, storesLatest: storesLatest)
    }

    package func deleteChannel(_ id: ChannelID) async throws(ProviderError) {
        try await manager(for: id.environment).delete(id)
    }

    private func manager(for environment: Environment) throws(ProviderError) -> ChannelManager {
        guard let manager = clients[environment]?.management else {
            throw ProviderError(
                reason: Reason.providerNotConfigured.rawValue, hint: "The app does not use that environment.")
        }
        return manager
    }
}
