import Basics
import Cryptography
import JSON

/// The keys that a provider signs with (RFC 7517).
package struct KeySet: Sendable {
    private enum Key {
        case rsa(RSAPublicKey)
        case p256(PublicKey)
    }

    private var keys: [(id: String?, key: Key)] = []

    package init() {}

    /// Nil unless `json` is a JWK Set. Only RS256 and ES256 signing keys are kept.
    package init?(_ json: JSON) {
        guard let entries = json["keys"]?.elements else { return nil }
        keys = entries.prefix(100).compactMap { entry in Self.key(entry).map { (entry["kid"]?.string, $0) } }
    }

    /// Whether one of these keys has signed the token. If not, a newer set may have the key, even under the same id.
    package func verifies(_ token: SignedToken) -> Bool {
        keys.contains { id, key in
            guard token.keyID == nil || id == token.keyID else { return false }
            return switch (key, token.algorithm) {
            case (.rsa(let key), .rs256): key.verifiesRS256(token.signature, of: token.signedBytes)
            case (.p256(let key), .es256): key.verifiesES256(token.signature, of: token.signedBytes)
            default: false
            }
        }
    }

    private static func key(_ entry: JSON) -> Key? {
        func bytes(_ name: String) -> [UInt8] { entry[name]?.string.flatMap { Base64.decode($0) } ?? [] }
        guard entry["use"]?.string ?? "sig" == "sig" else { return nil }
        switch (entry["kty"]?.string, entry["alg"]?.string) {
        case ("RSA", nil), ("RSA", "RS256"): return RSAPublicKey(modulus: bytes("n"), exponent: bytes("e")).map(Key.rsa)
        case ("EC", nil), ("EC", "ES256"):
            return entry["crv"] == "P-256" ? PublicKey([4] + bytes("x") + bytes("y")).map(Key.p256) : nil
        default: return nil
        }
    }
}
