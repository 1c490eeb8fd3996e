import Basics
import Cryptography
import JSON
import ProviderSupport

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
    func providerToken(issuedAt now: Timestamp) throws -> String {
        let header: JSON = ["alg": "ES256", "kid": .string(keyID)]
        let claims: JSON = ["iss": .string(teamID), "iat": .integer(now.unixSeconds)]
        return try signedJWT(header: header, claims: claims, sign: key.signES256)
    }
}
