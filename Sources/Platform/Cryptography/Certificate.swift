import Basics
import COpenSSL

/// Owns an X.509 certificate, which never changes once it is made.
package final class Certificate: @unchecked Sendable {
    /// Lent to OpenSSL calls for as long as this object lives.
    package let handle: OpaquePointer

    init(owning handle: OpaquePointer) { self.handle = handle }

    deinit { X509_free(handle) }

    /// Every certificate of a PEM file, in order. The error continues a sentence that starts with the file's name.
    package static func all(inPEM content: [UInt8]) throws(CryptographyError) -> [Certificate] {
        var certificates: [Certificate] = []
        for block in PEM.blocks(in: content) where block.label == "CERTIFICATE" {
            guard let handle = decodeDER(block.der, with: { d2i_X509(nil, $0, $1) }) else {
                throw CryptographyError("holds a certificate that is damaged or cut short")
            }
            certificates.append(Certificate(owning: handle))
        }
        guard !certificates.isEmpty else {
            throw CryptographyError("holds no certificate; it should start with -----BEGIN CERTIFICATE-----")
        }
        return certificates
    }

    /// The roots in the system's bundle, or in the one that `SSL_CERT_FILE` names. It reads from disk, and takes tens of
    /// milliseconds. A system may have no bundle, and then there are none.
    package static func systemRoots() throws(CryptographyError) -> [Certificate] {
        let store: OpaquePointer? = X509_STORE_new()
        defer { X509_STORE_free(store) }
        guard store != nil, X509_STORE_set_default_paths(store) == 1, let list = X509_STORE_get1_all_certs(store) else {
            throw .openSSL("cannot read the system's roots")
        }
        defer { shim_free_stack(list) }  // This frees only the list. Each certificate is owned below.
        return sequence(state: list) { shim_shift_certificate($0) }.map(Certificate.init(owning:))
    }

    /// `names` is in OpenSSL's notation, such as `DNS:localhost` or `IP:127.0.0.1`.
    package static func selfSigned(key: PrivateKey, names: [String]) throws(CryptographyError) -> Certificate {
        guard let handle = X509_new() else { throw .openSSL("cannot make a certificate") }
        let certificate = Certificate(owning: handle)
        let subject = X509_get_subject_name(handle)
        let alternatives = X509V3_EXT_conf_nid(nil, nil, NID_subject_alt_name, names.joined(separator: ","))
        defer { X509_EXTENSION_free(alternatives) }  // X509_add_ext copies it.
        guard alternatives != nil, X509_set_version(handle, 2) == 1,
            ASN1_INTEGER_set(X509_get_serialNumber(handle), .random(in: 1 ... .max)) == 1,
            X509_gmtime_adj(X509_getm_notBefore(handle), -TimeSpan.days(1).wholeSeconds) != nil,
            X509_gmtime_adj(X509_getm_notAfter(handle), TimeSpan.days(3650).wholeSeconds) != nil,
            X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, "Martlet simulator", -1, -1, 0) == 1,
            X509_set_issuer_name(handle, subject) == 1, X509_set_pubkey(handle, key.handle) == 1,
            X509_add_ext(handle, alternatives, -1) == 1, X509_sign(handle, key.handle, EVP_sha256()) > 0
        else { throw .openSSL("cannot make a certificate") }
        return certificate
    }

    package var expiresAt: Timestamp? {
        var date = tm()
        return ASN1_TIME_to_tm(X509_get0_notAfter(handle), &date) == 1
            ? Timestamp(milliseconds: timegm(&date) * 1000) : nil
    }

    /// The subject's UID, which in one of Apple's push certificates is the bundle id.
    package var userID: String? {
        var text = [CChar](repeating: 0, count: 256)
        let length = X509_NAME_get_text_by_NID(X509_get_subject_name(handle), NID_userId, &text, 256)
        return length > 0 ? String(utf8: text.prefix(Int(length)).map(UInt8.init(bitPattern:))) : nil
    }

    package var pem: String { PEM.text(label: "CERTIFICATE", der: encodeDER { i2d_X509(handle, $0) }) }
}

extension Certificate: Hashable {
    package static func == (left: Certificate, right: Certificate) -> Bool { X509_cmp(left.handle, right.handle) == 0 }

    package func hash(into hasher: inout Hasher) {
        var signature: UnsafePointer<ASN1_BIT_STRING>?  // It points into the certificate.
        X509_get0_signature(&signature, nil, handle)
        guard let signature else { return }
        let length: Int = Int(ASN1_STRING_length(signature))
        hasher.combine(bytes: UnsafeRawBufferPointer(start: ASN1_STRING_get0_data(signature), count: length))
    }
}
