import Access
import Basics
import Cryptography
import JSON
import Model

/// A backend's proof that an app may name a user: an HS256 JWT with `sub` and `exp`.
enum UserToken {
    static func user(in jwt: String, secret: String?, now: Timestamp) throws(TokenRefusal) -> Name {
        guard let secret else { throw TokenRefusal("cannot be checked, because the app has no user_token_secret.") }
        let parts = jwt.trimmed.split(separator: ".", omittingEmptySubsequences: false)
        guard parts.count == 3 else { throw TokenRefusal("is not a JWT.") }
        // The signature comes first, and is always HS256: nothing that a stranger wrote is parsed or obeyed.
        let expected = Digest(authenticating: Array("\(parts[0]).\(parts[1])".utf8), key: Array(secret.utf8))
        guard Base64.decode(parts[2]).flatMap(Digest.init(bytes:)) == expected else {
            throw TokenRefusal("is not signed with HS256 and this app's user_token_secret.")
        }
        guard SignedToken.object(parts[0])?["alg"]?.string == "HS256", let claims = SignedToken.object(parts[1]) else {
            throw TokenRefusal("is not an HS256 JWT.")
        }
        try SignedToken.checkTimes(in: claims, now: now, grace: 0)
        guard let user = try? Name(readingUser: claims["sub"] ?? .null) else {
            throw TokenRefusal("needs the user's id as sub.")
        }
        return user
    }
}
