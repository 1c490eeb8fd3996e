import Basics
import JSON

/// Why a token is not accepted. `complaint` continues "The token …", and never quotes the token.
package struct TokenRefusal: Error, Equatable {
    package let complaint: String

    package init(_ complaint: String) { self.complaint = complaint }
}

/// A JWT (RFC 7519) as a provider signs it. Nothing in it counts until `KeySet` has verified it.
package struct SignedToken: Sendable {
    package enum Algorithm: String, Sendable {
        case rs256 = "RS256"
        case es256 = "ES256"
    }

    private static let byteLimit: Int = 64 << 10
    /// For clocks that disagree, in seconds.
    private static let leeway: Double = 60

    package let algorithm: Algorithm
    package let claims: JSON
    let keyID: String?
    let signedBytes: [UInt8]
    let signature: [UInt8]

    package init(_ text: String) throws(TokenRefusal) {
        guard text.utf8.count <= Self.byteLimit else { throw TokenRefusal("is over \(Self.byteLimit) bytes long.") }
        let parts: [String] = text.utf8.split(separator: .ascii("."), maxSplits: 3, omittingEmptySubsequences: false)
            .map { String(utf8: $0) }
        guard parts.count == 3, let header = Self.object(parts[0]), let claims = Self.object(parts[1]),
            let signature = Base64.decode(parts[2])
        else { throw TokenRefusal("is not a JWT.") }
        guard let algorithm = header["alg"]?.string.flatMap(Algorithm.init) else {
            throw TokenRefusal("is not signed with RS256 or ES256.")
        }
        guard header["crit"] == nil else { throw TokenRefusal("needs an extension that Martlet does not know.") }
        self.algorithm = algorithm
        self.claims = claims
        self.signature = signature
        keyID = header["kid"]?.string
        signedBytes = Array("\(parts[0]).\(parts[1])".utf8)
    }

    /// Throws unless the token is from `issuer`, for `audience`, and valid now. The signature is not checked here.
    package func check(issuer: String, audience: String, now: Timestamp) throws(TokenRefusal) {
        guard claims["iss"]?.string?.isSame(as: issuer) == true else { throw TokenRefusal("is from another issuer.") }
        guard claims["aud"]?.has(audience) == true else { throw TokenRefusal("is for another audience.") }
        try Self.checkTimes(in: claims, now: now, grace: Self.leeway)
    }

    /// Throws unless `exp` and `nbf` allow a token now. It may be up to `grace` seconds past its `exp`.
    package static func checkTimes(in claims: JSON, now: Timestamp, grace: Double) throws(TokenRefusal) {
        let time = Double(now.unixSeconds)
        guard let expiry = claims["exp"]?.seconds else { throw TokenRefusal("needs exp, in Unix seconds.") }
        guard expiry < 1e11 else { throw TokenRefusal("has exp in milliseconds; it must be Unix seconds.") }
        guard expiry + grace > time else { throw TokenRefusal("has expired.") }
        if let start = claims["nbf"], !start.isNull, start.seconds ?? .infinity > time + leeway {
            throw TokenRefusal("is not valid yet.")
        }
    }

    /// Nil unless that part of a JWT is a JSON object.
    package static func object(_ part: some StringProtocol) -> JSON? {
        Base64.decode(part).flatMap { try? JSON(parsing: $0) }.flatMap { $0.members == nil ? nil : $0 }
    }
}

extension JSON {
    /// A time claim's value, in Unix seconds.
    package var seconds: Double? { if case .number(let digits) = self { Double(digits) } else { nil } }

    /// Whether this claim is `value`, or a list that contains `value`.
    func has(_ value: String) -> Bool { (elements ?? [self]).contains { $0.string?.isSame(as: value) == true } }
}
