import Basics
import Cryptography
import Engine
import EventLoop
import Model
import Networking

/// Web Push (RFC 8030, 8291 and 8292), set up for one app.
@Loop
package final class WebPushProvider: PageProvider {
    package nonisolated let settings: WebPushSettings
    package nonisolated let publicKey: String
    private let tls: ClientTLS
    private let clock: any Clock

    package nonisolated init(settings: WebPushSettings, trust: TrustStore, clock: any Clock) {
        self.settings = settings
        self.clock = clock
        publicKey = settings.publicKey
        tls = ClientTLS(trust: trust, extraRoots: settings.transport.extraRoots)
    }

    package nonisolated var kind: ProviderKind { .webpush }
    package nonisolated var environments: [Environment] { [.production] }
    package nonisolated var origins: [String] { settings.origins }

    package nonisolated func render(_ message: Message, in context: RenderContext) throws -> Rendering {
        let renderer: WebPushRenderer = WebPushRenderer(settings: settings)
        return Rendering(
            headers: renderer.headers(of: message, expiresAt: context.expiresAt, now: context.dueAt),
            payload: try renderer.payload(of: message, in: context))
    }

    package nonisolated func check(_ token: DeviceToken) throws { _ = try settings.hosts.admit(token) }

    package nonisolated func hint(reason: String, status: Int?) -> String {
        WebPushHints.hint(reason: reason, status: status)
    }

    package func makeLink(to environment: Environment) -> (any Link)? {
        environment == .production ? WebPushLink(settings: settings, tls: tls, clock: clock) : nil
    }

    /// No service knows a key before a browser has subscribed with it. So this checks only that what the key signs can be
    /// verified with the half that pages are given.
    package func checkCredential(in environment: Environment) async -> ProviderError? {
        let text: [UInt8] = Array(settings.subject.utf8)
        if let signature = try? settings.key.signES256(text), settings.key.verifiesES256(signature, of: text) {
            return nil
        }
        return ProviderError(
            reason: "BadVapidKey", hint: "The key's two halves do not match. Copy the whole of the key's file again.")
    }
}
