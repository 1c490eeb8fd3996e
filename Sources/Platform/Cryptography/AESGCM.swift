import COpenSSL

/// AES-GCM for one message, with a key of 16 or 32 bytes. The tag follows the ciphertext.
struct AESGCM {
    static let tagLength: Int = 16

    // Fetched once, because OpenSSL 3 would otherwise look them up on every call. They never change.
    private nonisolated(unsafe) static let short: OpaquePointer? = EVP_CIPHER_fetch(nil, "AES-128-GCM", nil)
    private nonisolated(unsafe) static let long: OpaquePointer? = EVP_CIPHER_fetch(nil, "AES-256-GCM", nil)

    let key: [UInt8]
    let nonce: [UInt8]

    func seal(_ plaintext: [UInt8], aad: [UInt8] = []) -> [UInt8]? { crypt(plaintext, expecting: nil, aad: aad) }

    /// Nil for a message that was altered, or sealed under another key.
    func open(_ sealed: [UInt8], aad: [UInt8] = []) -> [UInt8]? {
        guard sealed.count >= Self.tagLength else { return nil }
        return crypt(sealed.dropLast(Self.tagLength), expecting: sealed.suffix(Self.tagLength), aad: aad)
    }

    private func crypt(_ input: [UInt8], expecting expected: [UInt8]?, aad: [UInt8]) -> [UInt8]? {
        let cipher: OpaquePointer? = EVP_CIPHER_CTX_new()
        defer {
            EVP_CIPHER_CTX_free(cipher)
            ERR_clear_error()
        }
        var output: [UInt8] = input
        var tag: [UInt8] = expected ?? Array(repeating: 0, count: Self.tagLength)
        var length: Int32 = 0
        guard cipher != nil,
            EVP_CipherInit_ex(
                cipher, key.count == 16 ? Self.short : Self.long, nil, key, nonce, expected == nil ? 1 : 0)
                == 1,
            aad.isEmpty || EVP_CipherUpdate(cipher, nil, &length, aad, Int32(clamping: aad.count)) == 1,
            input.isEmpty || EVP_CipherUpdate(cipher, &output, &length, input, Int32(clamping: input.count)) == 1,
            expected == nil || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, Int32(tag.count), &tag) == 1,
            EVP_CipherFinal_ex(cipher, &output, &length) == 1  // In GCM this writes nothing.
        else { return nil }
        guard expected == nil else { return output }
        return EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, Int32(tag.count), &tag) == 1 ? output + tag : nil
    }
}
