import Basics
import Cryptography
import Domain
import EventLoop
import HTTP
import JSON
import Networking
import ProviderSupport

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

    package nonisolated func hint(reason: String, status: Int?) -> String {
        APNsHints.hint(reason: reason, status: status)
    }

    package func makeChannel(to environment: Environment) -> (any Channel)? {
        guard let server = settings.servers.first(where: { $0.environment == environment }) else { return nil }
        return APNsChannel(
            client: ClientSettings(server: server.address, tls: tls, transport: settings.transport),
            credential: server.credential, renderer: renderer, clock: clock)
    }

    /// Apple looks at the credential and the topic before the device, so a made-up token that draws
    /// `BadDeviceToken` shows that both are good.
    package func checkCredential(in environment: Environment) async -> Trouble? {
        guard let channel = makeChannel(to: environment),
            let message = try? Message(reading: ["content_available": .bool(true)])
        else { return nil }
        defer { channel.close() }
        if let outage = await channel.connect(within: settings.transport.requestTimeout * 2, on: clock) {
            return outage
        }
        let push = Push(
            id: 0, lease: 0, notification: NotificationID(number: 0), message: message,
            token: DeviceToken(stored: String(repeating: "0", count: 64)), binding: nil,
            reference: PushReference(push: 0, salt: .random(in: .min ... .max)), expiresAt: clock.now, report: Report())
        let answer = await withCheckedContinuation { continuation in
            channel.send(push) { continuation.resume(returning: $0) }
        }
        if answer.verdict == .accepted || answer.verdict == .tokenUnknown { return nil }
        let reason = answer.reason ?? Reason.connectionLost.rawValue
        return Trouble(
            reason: reason, hint: Reason(rawValue: reason)?.hint ?? hint(reason: reason, status: answer.status))
    }
}
