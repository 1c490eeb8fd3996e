import Basics
import COpenSSL

/// A certificate with its private key: what one end of a TLS connection proves itself with.
package struct Identity: Equatable, Sendable {
    package let certificate: Certificate
    package let issuers: [Certificate]
    package let key: PrivateKey

    /// The errors of this type continue a sentence that starts with a file's name.
    package init(certificates: [Certificate], key: PrivateKey) throws(CryptographyError) {
        defer { ERR_clear_error() }
        guard let own = certificates.first(where: { X509_check_private_key($0.handle, key.handle) == 1 }) else {
            throw CryptographyError("holds a key that does not belong to the certificate")
        }
        (certificate, issuers, self.key) = (own, certificates.filter { $0 !== own }, key)
    }

    /// Reads a .p12 file, or PEM with both parts.
    package init(file content: [UInt8], password: String?) throws(CryptographyError) {
        let blocks = PEM.blocks(in: content)
        let der = blocks.first { $0.label.isEmpty }?.der ?? content
        if let archive = decodeDER(der, with: { d2i_PKCS12(nil, $0, $1) }) {
            defer { PKCS12_free(archive) }
            self = try Self.unpack(archive, password: password)
        } else if let lone = decodeDER(der, with: { d2i_X509(nil, $0, $1) }) {
            X509_free(lone)
            throw Self.missingKey
        } else if blocks.allSatisfy(\.label.isEmpty) {
            throw CryptographyError("is neither a .p12 file nor PEM")
        } else {
            let certificates = try Certificate.all(inPEM: content)
            guard blocks.contains(where: { $0.label.hasSuffix("PRIVATE KEY") }) else { throw Self.missingKey }
            try self.init(certificates: certificates, key: try PrivateKey(pem: content, password: password))
        }
    }

    private static var missingKey: CryptographyError {
        CryptographyError(
            "holds a certificate but no private key. In Keychain Access, export the certificate together with its key")
    }

    private static func unpack(_ archive: OpaquePointer, password: String?) throws(CryptographyError) -> Identity {
        // Keychain still exports with RC2, which OpenSSL 3 keeps in this provider. The default one stays loaded.
        let legacy = OSSL_PROVIDER_try_load(nil, "legacy", 1)
        defer { if let legacy { OSSL_PROVIDER_unload(legacy) } }
        var (key, leaf, others): (OpaquePointer?, OpaquePointer?, OpaquePointer?)
        guard PKCS12_parse(archive, password ?? "", &key, &leaf, &others) == 1 else {
            let isRightPassword =
                PKCS12_verify_mac(archive, password ?? "", -1) == 1
                || password == nil && PKCS12_verify_mac(archive, nil, 0) == 1
            guard isRightPassword else { throw .wrongPassword(given: password != nil) }
            throw CryptographyError("is damaged, or uses a cipher that this OpenSSL lacks. Convert it to PEM")
        }
        defer { shim_free_stack(others) }  // Only the list: what it held is owned below.
        let handles = [leaf].compactMap(\.self) + sequence(state: others) { shim_shift_certificate($0) }
        let certificates = handles.map(Certificate.init(owning:))
        guard let key = key.map(PrivateKey.init(owning:)) else { throw missingKey }
        guard !certificates.isEmpty else { throw CryptographyError("holds a private key but no certificate") }
        return try Identity(certificates: certificates, key: key)
    }
}

extension CryptographyError {
    static func wrongPassword(given: Bool) -> CryptographyError {
        CryptographyError(given ? "does not open with that password" : "needs a password")
    }
}
