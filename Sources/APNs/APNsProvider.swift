import Basics
import Cryptography
import Domain
import EventLoop
import HTTP
import Networking

/// Apple's push service, set up for one app.
@Loop
package final class APNsProvider: Provider {
    package nonisolated let settings: APNsSettings
    private nonisolated let renderer: PayloadRenderer
    private let tls: TLSContext
    private let clock: any Clock

    /// Reads the system's roots from disk.
    package nonisolated init(settings: APNsSettings, clock: any Clock) throws(CryptographyError) {
        self.settings = settings
        self.clock = clock
        renderer = PayloadRenderer(bundleID: settings.bundleID, attachmentKey: settings.attachmentKey)
        tls = try .client(extraRoots: settings.transport.extraRoots)
    }

    package nonisolated var kind: ProviderKind { .apns }
    package nonisolated var environments: [Environment] { settings.servers.map(\.environment) }

    package nonisolated func render(_ message: Message, expiresAt: Timestamp) throws -> Rendering {
        try renderer.render(message, expiresAt: expiresAt)
    }

    package nonisolated func hint(reason: String, status: Int?) -> String { APNsHints.hint(reason: reason, status: status) }

    package func makeChannel(to environment: Environment) -> (any Channel)? {
        guard let server = settings.servers.first(where: { $0.environment == environment }) else { return nil }
        return APNsChannel(
            client: ClientSettings(server: server.address, tls: tls, transport: settings.transport),
            credential: server.credential, renderer: renderer, clock: clock)
    }
}
