import COpenSSL

/// A SHA-256 digest. `==` takes the same time wherever two differ, so it is safe for comparing secrets.
package struct Digest: Sendable, Equatable {
    package let bytes: [UInt8]

    // Fetched once, because OpenSSL 3 would otherwise look the algorithm up on every call. It never changes.
    private nonisolated(unsafe) static let algorithm: OpaquePointer? = EVP_MD_fetch(nil, "SHA256", nil)

    package init?(bytes: [UInt8]) {
        guard bytes.count == 32 else { return nil }
        self.bytes = bytes
    }

    package init(of message: [UInt8]) {
        var bytes = [UInt8](repeating: 0, count: 32)
        // Fails only without memory or SHA-256. Going on would make every secret equal to every other.
        precondition(EVP_Digest(message, message.count, &bytes, nil, Self.algorithm, nil) == 1)
        self.bytes = bytes
    }

    package init(of text: String) { self.init(of: Array(text.utf8)) }

    /// HMAC-SHA256.
    package init(authenticating message: [UInt8], key: [UInt8]) {
        var bytes = [UInt8](repeating: 0, count: 32)
        precondition(HMAC(Self.algorithm, key, Int32(clamping: key.count), message, message.count, &bytes, nil) != nil)
        self.bytes = bytes
    }

    package static func == (left: Digest, right: Digest) -> Bool { CRYPTO_memcmp(left.bytes, right.bytes, 32) == 0 }
}

/// Bytes from the system's secure generator.
package func randomBytes(_ count: Int) -> [UInt8] { (0..<count).map { _ in UInt8.random(in: .min ... .max) } }
