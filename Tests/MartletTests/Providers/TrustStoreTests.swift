import Cryptography
import EventLoop
import HTTP
import Testing

@testable import Networking

@Loop
struct TrustStoreTests {
    private func newRoot() throws -> Certificate { try .selfSigned(key: .generateP256(), names: ["DNS:localhost"]) }

    @Test func onlyClientsWithTheSameRootsAndIdentityShareAContext() throws {
        let trust = TrustStore()
        let key = try PrivateKey.generateP256()
        let root = try Certificate.selfSigned(key: key, names: ["DNS:localhost"])
        let context = try trust.context(extraRoots: [root], identity: nil)
        let sameRoots = try Certificate.all(inPEM: Array(root.pem.utf8))
        #expect(try trust.context(extraRoots: sameRoots, identity: nil) === context)
        #expect(try trust.context(extraRoots: [newRoot()], identity: nil) !== context)
        #expect(try trust.context(extraRoots: [root], identity: Identity(certificates: [root], key: key)) !== context)
    }

    @Test func newConnectionsFollowTheSystemsRoots() async throws {
        try await TestGateway.run { gateway in
            let trust = TrustStore()
            let settings = ClientSettings(
                server: try #require(WebAddress(gateway.simulatorOrigin)), tls: ClientTLS(trust: trust, extraRoots: []))
            for (root, failure) in [
                (try newRoot(), NetworkError.Kind.certificate), (gateway.identity.certificate, nil),
                (try newRoot(), .certificate),
            ] {
                trust.replaceSystemRoots(with: [root])
                let client = Client(settings: settings)
                var seen: NetworkError.Kind?
                do throws(NetworkError) { _ = try await client.send(Request(method: "GET", target: "/")) } catch {
                    seen = error.kind
                }
                client.close()
                #expect(seen == failure)
            }
        }
    }
}
