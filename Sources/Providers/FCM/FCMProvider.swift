import Basics
import Engine
import EventLoop
import HTTP
import Model
import Networking
import ProviderSupport

/// Firebase Cloud Messaging's HTTP v1 API, set up for one app.
@Loop
package final class FCMProvider: Provider {
    package nonisolated let settings: FCMSettings
    private let tls: ClientTLS
    private let clock: any Clock

    package nonisolated init(settings: FCMSettings, trust: TrustStore, clock: any Clock) {
        self.settings = settings
        self.clock = clock
        tls = ClientTLS(trust: trust, extraRoots: settings.transport.extraRoots)
    }

    package nonisolated var kind: ProviderKind { .fcm }
    package nonisolated var environments: [Environment] { [.production] }

    package nonisolated func render(_ message: Message, in context: RenderContext) throws -> Rendering {
        Rendering(headers: [], payload: try MessageRenderer.render(message, in: context))
    }

    package nonisolated func hint(reason: String, status: Int?) -> String {
        FCMHints.hint(reason: reason, status: status)
    }

    package func makeLink(to environment: Environment) -> (any Link)? {
        environment == .production ? makeLink() : nil
    }

    package func checkCredential(in environment: Environment) async -> ProviderError? {
        let link = makeLink()
        link.validatesOnly = true
        return await probe(
            link, in: environment, token: "martlet-check", within: settings.transport.requestTimeout * 2, on: clock)
    }

    private func makeLink() -> FCMLink {
        var client = ClientSettings(server: settings.address, tls: tls, transport: settings.transport)
        client.keptHeaders = ["retry-after"]
        let oauth = ClientSettings(server: settings.account.tokenAddress, tls: tls, transport: settings.transport)
        return FCMLink(
            settings: settings, client: client, login: Login(account: settings.account, client: oauth, clock: clock),
            clock: clock)
    }
}
