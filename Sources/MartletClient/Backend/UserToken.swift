import Foundation

/// A backend's word that an app may name a user.
public enum UserToken {
    private struct Claims: Codable {
        let sub: JSONValue
        let exp: Double
    }

    /// - Parameter secret: The app's `user_token_secret`, which must never be in the app itself.
    public static func make(for user: String, secret: String, expiresAt: Date = Date() + 3600) throws -> String {
        let claims = try JSONEncoder().encode(
            Claims(sub: .string(user), exp: expiresAt.timeIntervalSince1970.rounded(.down)))
        let signed = Data(#"{"alg":"HS256","typ":"JWT"}"#.utf8).base64URL + "." + claims.base64URL
        return signed + "." + Data(SHA256.authenticate(Array(signed.utf8), key: Array(secret.utf8))).base64URL
    }

    /// Whom a token claims to be for. It checks nothing. One that cannot be read is nobody's, and the gateway will say
    /// what is wrong with it.
    static func subject(of token: String) -> String {
        let claims = token.split(separator: ".").dropFirst().first.flatMap(Data.init(base64URL:))
        switch claims.flatMap({ try? JSONDecoder().decode(Claims.self, from: $0) })?.sub {
        case .string(let name): return name
        case .integer(let number): return String(number)
        default: return ""
        }
    }
}
