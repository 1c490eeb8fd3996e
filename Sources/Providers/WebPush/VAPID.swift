import Basics
import Cryptography
import JSON
import ProviderSupport

/// The `Authorization` header by which a push service knows the sender (RFC 8292).
struct VAPID: Sendable {
    /// Services take up to a day, and Apple asks for at most one new token an hour.
    private static let life: TimeSpan = .hours(12)
    private static let use: TimeSpan = .hours(6)

    let header: String
    private let issuedAt: Timestamp

    init(for origin: String, settings: WebPushSettings, now: Timestamp) throws {
        let claims: JSON = [
            "aud": .string(origin), "exp": .integer((now + Self.life).unixSeconds), "sub": .string(settings.subject),
        ]
        let token: String = try signedJWT(
            header: ["typ": "JWT", "alg": "ES256"], claims: claims, sign: settings.key.signES256)
        header = "vapid t=\(token), k=\(settings.publicKey)"
        issuedAt = now
    }

    /// A clock that has been set back would leave it with too long a life.
    func isFresh(now: Timestamp) -> Bool { (issuedAt..<issuedAt + Self.use).contains(now) }
}
