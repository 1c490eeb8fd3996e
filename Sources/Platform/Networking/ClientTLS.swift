import Cryptography
import EventLoop

/// Whom a client trusts, and what it proves itself with. It holds nothing of OpenSSL's until a connection is made.
package struct ClientTLS: Sendable {
    private let trust: TrustStore
    private let extraRoots: [Certificate]
    private var identity: Identity?

    /// `extraRoots` are trusted besides the system's.
    package init(trust: TrustStore, extraRoots: [Certificate]) {
        self.trust = trust
        self.extraRoots = extraRoots
    }

    /// Throws for an identity that OpenSSL will not use, so that this is known before the first connection.
    package func presenting(_ identity: Identity?) throws(CryptographyError) -> ClientTLS {
        if let identity { _ = try TLSContext.client(roots: [], as: identity) }
        var copy: ClientTLS = self
        copy.identity = identity
        return copy
    }

    /// The handshake fails unless the server's certificate names `host`.
    @Loop
    package func session(to host: String, offersHTTP1: Bool = false) throws(NetworkError) -> TLSSession {
        let context: TLSContext
        do { context = try trust.context(extraRoots: extraRoots, identity: identity) } catch {
            throw NetworkError(.tls, error.description)
        }
        return try .connecting(to: host, with: context, offersHTTP1: offersHTTP1)
    }
}
