import Access
import Basics
import Cryptography
import JSON

extension FuzzTarget {
    /// Nobody has its private half: the input cannot be signed with it.
    private static let strangersKeys: JSON? = (try? PrivateKey.generateP256()).map { key in
        let point: [UInt8] = key.publicKey.bytes
        let entry: JSON = [
            "kty": "EC", "crv": "P-256", "kid": "k", "x": .string(Base64.encodeURL(Array(point[1...32]))),
            "y": .string(Base64.encodeURL(Array(point[33...]))),
        ]
        return ["keys": .array([entry])]
    }

    /// The input is a token as it stands. Its lines are also taken as a header, claims, a signature, UserInfo and a JWK Set,
    /// since few mutations of Base64 would reach the JSON.
    static func checkJWT(_ input: [UInt8]) -> String? {
        let lines: [[UInt8]] = input.split(separator: 0x0A).map(Array.init)
        let more: [JSON?] = lines.dropFirst(3).map { try? JSON(parsing: $0) }
        for text in [String(utf8: input), lines.prefix(3).map(Base64.encodeURL).joined(separator: ".")] {
            guard let token = try? SignedToken(text) else { continue }
            guard let keys = strangersKeys.flatMap(KeySet.init), !keys.verifies(token) else {
                return "took a forged token"
            }
            _ = more.last?.flatMap(KeySet.init)?.verifies(token)
            if let violation = checkClaims(of: token, userInfo: more.first ?? nil) { return violation }
        }
        return nil
    }

    private static func checkClaims(of token: SignedToken, userInfo: JSON?) -> String? {
        if (try? token.check(issuer: "i", audience: "a", now: Timestamp(milliseconds: 1_000_000))) != nil {
            let audiences: [JSON] = token.claims["aud"].map { $0.elements ?? [$0] } ?? []
            guard token.claims["iss"] == "i", audiences.contains("a"), token.claims["exp"]?.seconds ?? 0 > 940 else {
                return "took a token that is another's, or has expired"
            }
        }
        let claims = Claims(token: token.claims, userInfo: userInfo)
        let isVouchedFor: Bool = [token.claims, userInfo].contains {
            $0?["email"] == claims["email"] && $0?["email_verified"] == .bool(true) && $0?["sub"] == token.claims["sub"]
        }
        guard claims["email"] == nil || isVouchedFor else { return "took an address that is not verified" }
        let stored: Claims? = (try? JSON(parsing: claims.json.bytes)).map(Claims.init(stored:))
        return stored == nil || stored?.name == claims.name ? nil : "her name changes in the store"
    }
}
