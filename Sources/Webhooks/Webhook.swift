import Basics
import Cryptography
import Engine
import JSON
import Model

/// One receiver of an app's events. The form is that of Standard Webhooks.
package struct Webhook: Equatable, Sendable {
    package let url: String
    /// The part of it that may be logged.
    let host: String
    package let events: [Event.Kind]
    /// What the outbox knows it by. It does not give the URL away, which may hold a secret.
    package let id: String
    private let secret: [UInt8]

    package init(app: String, url: String, host: String, secret: [UInt8], events: [Event.Kind]) {
        self.url = url
        self.host = host
        self.secret = secret
        self.events = events
        id = Hex.encode(Digest(of: app + " " + url).prefix(8))
    }

    static func body(of event: Event, app: App) -> [UInt8] {
        JSONWriter.object { json in
            json.field("type", event.kind.rawValue)
            json.field("timestamp", event.createdAt)
            json.field("app", app.name)
            json.field("data") { data in
                switch event.subject {
                case .device(let device): device.write(to: &data)
                case .delivery(let delivery): delivery.write(to: &data, hint: app.hint(for: delivery, health: []))
                case .notification(let notification): notification.write(to: &data)
                case .health(let health): data.members(health.members ?? [])
                }
            }
        }
    }

    func headers(id: String, body: [UInt8], now: Timestamp) -> [String] {
        let signature = Digest(authenticating: "\(id).\(now.unixSeconds).".utf8 + body, key: secret)
        return [
            "Content-Type: application/json", "webhook-id: \(id)", "webhook-timestamp: \(now.unixSeconds)",
            "webhook-signature: v1," + Base64.encode(signature.bytes),
        ]
    }
}
