import COpenSSL

/// A point of P-256 in its uncompressed form (X9.63), which is CryptoKit's `x963Representation`.
package struct PublicKey: Hashable, Sendable {
    package let bytes: [UInt8]

    /// For a key that was checked when it came in.
    package init(stored bytes: [UInt8]) { self.bytes = bytes }

    /// Nil unless the point is on the curve.
    package init?(_ bytes: [UInt8]) {
        self.bytes = bytes
        guard bytes.count == 65, bytes[0] == 4, withHandle({ _ in true }) == true else { return nil }
    }

    /// Where new keys get their curve from. It is only read.
    private nonisolated(unsafe) static let curve: OpaquePointer? = shim_generate_p256()

    fileprivate func withHandle<Value>(_ use: (OpaquePointer) -> Value?) -> Value? {
        let handle = EVP_PKEY_new()
        defer {
            EVP_PKEY_free(handle)
            ERR_clear_error()
        }
        guard let handle, let curve = Self.curve, EVP_PKEY_copy_parameters(handle, curve) == 1,
            EVP_PKEY_set1_encoded_public_key(handle, bytes, bytes.count) == 1
        else { return nil }
        return use(handle)
    }
}

extension PrivateKey {
    /// For a P-256 key.
    package var publicKey: PublicKey {
        var (bytes, length) = ([UInt8](repeating: 0, count: 65), 0)
        EVP_PKEY_get_octet_string_param(handle, "encoded-pub-key", &bytes, bytes.count, &length)
        return PublicKey(stored: bytes)
    }

    fileprivate func agree(with peer: PublicKey) -> [UInt8]? {
        peer.withHandle { peer in
            let context = EVP_PKEY_CTX_new(handle, nil)
            defer { EVP_PKEY_CTX_free(context) }
            var (secret, length) = ([UInt8](repeating: 0, count: 32), 32)
            // Decoding has put the point on the curve, which for P-256 is all the checking there is to do.
            let isAgreed =
                EVP_PKEY_derive_init(context) == 1 && EVP_PKEY_derive_set_peer_ex(context, peer, 0) == 1
                && EVP_PKEY_derive(context, &secret, &length) == 1
            return isAgreed ? secret : nil
        }
    }
}

/// One message of RFC 9180 in base mode, with DHKEM(P-256, HKDF-SHA256), HKDF-SHA256 and AES-256-GCM.
/// A sealed message is the encapsulated key and then the ciphertext.
package struct HPKE: Sendable {
    /// By how much a sealed message is longer than its plaintext.
    package static let overhead: Int = 65 + 16

    private static let kem: [UInt8] = "KEM".utf8 + [0, 0x10]
    private static let suite: [UInt8] = "HPKE".utf8 + [0, 0x10, 0, 1, 0, 2]

    private let context: [UInt8]

    package init(info: [UInt8]) {
        context =
            [0] + Self.extract("psk_id_hash", [], in: Self.suite) + Self.extract("info_hash", info, in: Self.suite)
    }

    /// `ephemeral` must never be used twice.
    package func seal(_ plaintext: [UInt8], to recipient: PublicKey, with ephemeral: PrivateKey, aad: [UInt8] = [])
        throws(CryptographyError) -> [UInt8]
    {
        let encapsulated = ephemeral.publicKey.bytes
        guard let agreed = ephemeral.agree(with: recipient),
            let sealed = crypt(plaintext, tag: nil, aad: aad, agreed: agreed, keys: encapsulated + recipient.bytes)
        else { throw .openSSL("cannot seal") }
        return encapsulated + sealed
    }

    /// Nil for a message that was altered, or sealed to another key.
    package func open(_ sealed: [UInt8], with key: PrivateKey, aad: [UInt8] = []) -> [UInt8]? {
        guard sealed.count >= Self.overhead, let sender = PublicKey(Array(sealed[..<65])),
            let agreed = key.agree(with: sender)
        else { return nil }
        return crypt(
            Array(sealed[65...].dropLast(16)), tag: sealed.suffix(16), aad: aad, agreed: agreed,
            keys: sender.bytes + key.publicKey.bytes)
    }

    /// The key schedule and AES-GCM. With a tag it decrypts; without, it encrypts and appends one.
    private func crypt(_ input: [UInt8], tag expected: [UInt8]?, aad: [UInt8], agreed: [UInt8], keys: [UInt8])
        -> [UInt8]?
    {
        let shared = Self.expand(Self.extract("eae_prk", agreed, in: Self.kem), "shared_secret", keys, 32, in: Self.kem)
        let secret = Self.extract("secret", [], salt: shared, in: Self.suite)
        let key = Self.expand(secret, "key", context, 32, in: Self.suite)
        let nonce = Self.expand(secret, "base_nonce", context, 12, in: Self.suite)

        let cipher = EVP_CIPHER_CTX_new()
        defer {
            EVP_CIPHER_CTX_free(cipher)
            ERR_clear_error()
        }
        var (output, tag, length) = (input, expected ?? [UInt8](repeating: 0, count: 16), Int32(0))
        guard cipher != nil,
            EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nil, key, nonce, expected == nil ? 1 : 0) == 1,
            aad.isEmpty || EVP_CipherUpdate(cipher, nil, &length, aad, Int32(clamping: aad.count)) == 1,
            input.isEmpty || EVP_CipherUpdate(cipher, &output, &length, input, Int32(clamping: input.count)) == 1,
            expected == nil || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, 16, &tag) == 1,
            EVP_CipherFinal_ex(cipher, &output, &length) == 1  // In GCM this writes nothing.
        else { return nil }
        guard expected == nil else { return output }
        return EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, 16, &tag) == 1 ? output + tag : nil
    }

    /// HKDF takes no salt for 32 zeros.
    private static func extract(
        _ label: String, _ material: [UInt8], salt: [UInt8] = Array(repeating: 0, count: 32), in suite: [UInt8]
    ) -> [UInt8] {
        Digest(authenticating: Array("HPKE-v1".utf8) + suite + label.utf8 + material, key: salt).bytes
    }

    /// One block of HKDF-Expand, which gives up to 32 bytes.
    private static func expand(_ key: [UInt8], _ label: String, _ info: [UInt8], _ length: UInt8, in suite: [UInt8])
        -> [UInt8]
    {
        let labelled: [UInt8] = [0, length] + "HPKE-v1".utf8 + suite + label.utf8
        return Array(Digest(authenticating: labelled + info + [1], key: key).bytes.prefix(Int(length)))
    }
}
