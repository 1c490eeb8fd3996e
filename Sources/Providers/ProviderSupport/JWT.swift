import Basics
import JSON

/// The compact form of RFC 7515.
package func signedJWT(header: JSON, claims: JSON, sign: ([UInt8]) throws -> [UInt8]) rethrows -> String {
    let signed = Base64.encodeURL(header.bytes) + "." + Base64.encodeURL(claims.bytes)
    return signed + "." + Base64.encodeURL(try sign(Array(signed.utf8)))
}
