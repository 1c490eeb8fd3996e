import Basics
import CCurl
import COpenSSL

/// The roots that libcurl trusts, read once for many connections. Left to itself, libcurl parses the system's whole
/// bundle for each connection, which takes far longer than the handshake. It belongs to one thread.
final class RootStore {
    /// After this, the next connection reads the bundle again, so that a change to it needs no restart.
    private static let lifetime: TimeSpan = .minutes(10)

    private let file: String
    private let folder: String?
    private var store: OpaquePointer?
    private var readAt: Timestamp = .distantPast

    /// `file` takes the place of the system's bundle. This fails if there is no bundle, or if libcurl does not use the
    /// OpenSSL that we do. libcurl must then find the roots by itself.
    init?(file: String?) {
        guard EasyHandle.isLibraryReady, let build = shim_version()?.pointee,
            build.ssl_version.map({ String(cString: $0) })?.hasPrefix("OpenSSL/\(OPENSSL_version_major()).") == true,
            let file = file ?? build.cainfo.map({ String(cString: $0) })
        else { return nil }
        self.file = file
        folder = build.capath.map { String(cString: $0) }
    }

    deinit { X509_STORE_free(store) }

    /// Has the handle verify servers against these roots. The store must outlive the handle's transfer.
    func attach(to handle: EasyHandle) throws(WebClient.Failure) {
        try EasyHandle.check([
            shim_set_pointer(handle.pointer, CURLOPT_CAINFO, nil),
            shim_set_pointer(handle.pointer, CURLOPT_CAPATH, nil),
            shim_set_tls_callback(handle.pointer, Self.onNewContext),
            shim_set_pointer(handle.pointer, CURLOPT_SSL_CTX_DATA, Unmanaged.passUnretained(self).toOpaque()),
        ])
    }

    private static let onNewContext: curl_ssl_ctx_callback = { _, context, owner in
        guard let owner, let store = Unmanaged<RootStore>.fromOpaque(owner).takeUnretainedValue().current() else {
            return CURLE_SSL_CACERT_BADFILE
        }
        // This is the macro SSL_CTX_set1_verify_cert_store. The context takes a reference of its own.
        let isSet = SSL_CTX_ctrl(OpaquePointer(context), SSL_CTRL_SET_VERIFY_CERT_STORE, 1, .init(store)) == 1
        return isSet ? CURLE_OK : CURLE_SSL_CACERT_BADFILE
    }

    private func current() -> OpaquePointer? {
        let now = Timestamp.now()
        if store == nil || !(.zero..<Self.lifetime).contains(now - readAt) {
            X509_STORE_free(store)
            store = read()
            readAt = now
        }
        return store
    }

    private func read() -> OpaquePointer? {
        guard let store = X509_STORE_new() else { return nil }
        // As in libcurl's own store, an intermediate certificate among the roots is trusted as a root is.
        guard X509_STORE_load_file(store, file) == 1, folder.map({ X509_STORE_load_path(store, $0) }) ?? 1 == 1,
            X509_STORE_set_flags(store, UInt(X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN)) == 1
        else {
            X509_STORE_free(store)
            ERR_clear_error()
            return nil
        }
        return store
    }
}
