import Basics
import Cryptography
import JSON

/// A .p8 key with the ids that Apple knows it by.
package struct SigningKey: Equatable, Sendable {
    package let teamID: String
    package let keyID: String
    package let key: PrivateKey

    package init(teamID: String, keyID: String, key: PrivateKey) {
        self.teamID = teamID
        self.keyID = keyID
        self.key = key
    }

    /// The ES256 JWT that APNs takes as a bearer token.
    func providerToken(issuedAt now: Timestamp) throws(CryptographyError) -> String {
        let header: JSON = ["alg": "ES256", "kid": .string(keyID)]
        let claims: JSON = ["iss": .string(teamID), "iat": .integer(now.unixSeconds)]
        let signed = Base64.encodeURL(header.bytes) + "." + Base64.encodeURL(claims.bytes)
        return signed + "." + Base64.encodeURL(try key.signES256(Array(signed.utf8)))
    }
}

/// Decides what a refused provider token means. A token can go bad for a passing reason, such as a suspended
/// machine, so the credential is blamed only when a token made after the first refusal is refused as well.
struct TokenSuspicion {
    private var made: Int = 0
    /// The last token made before the refusal that raised the suspicion.
    private var lastSuspect: Int?

    enum Action: Equatable { case replaceAllConnections, retry, blameCredential }

    mutating func nextSerial() -> Int {
        made += 1
        return made
    }

    mutating func refused(serial: Int) -> Action {
        guard let lastSuspect else {
            lastSuspect = made
            return .replaceAllConnections
        }
        return serial > lastSuspect ? .blameCredential : .retry
    }

    mutating func accepted(serial: Int) {
        if let lastSuspect, serial > lastSuspect { self.lastSuspect = nil }
    }
}
