import Basics
import Cryptography
import EventLoop
import Foundation
import HTTP
import Networking
import Testing

@testable import MartletClient

@Loop
struct EnricherTests {
    /// What CryptoKit does on a device.
    struct OpenSSLKey: SealingKey {
        let key: PrivateKey

        func open(_ ciphertext: Data, encapsulatedKey: Data, info: Data) throws -> Data {
            guard let plaintext = HPKE(info: Array(info)).open(Array(encapsulatedKey + ciphertext), with: key) else {
                throw CancellationError()
            }
            return Data(plaintext)
        }
    }

    @Loop
    final class MediaServer: AsyncHandler {
        static let image = [0x89] + Array("PNG".utf8) + [UInt8](repeating: 7, count: 200_000)
        let stalled = Signal()

        func respond(to request: Request) async -> Response {
            switch request.target {
            case "/missing.png": return Response(status: 404, body: Self.image)
            case "/login.png":
                return Response(status: 200, headers: [Header("content-type", "text/html")], body: Array("<html>".utf8))
            case "/slow":
                stalled.raise()
                await Signal().wait(atMost: .seconds(60), on: SystemClock())
                return .noContent
            default: return Response(status: 200, headers: [Header("content-type", "image/jpeg")], body: Self.image)
            }
        }

        func screen(_ request: Request) -> Response? { nil }
        func response(for refusal: Refusal) -> Response { Response(status: refusal.status) }
    }

    let media = MediaServer()
    let origin: String
    var enricher = Enricher()

    init() throws {
        let listener = try Listener(on: SocketAddress(ip: .loopback, port: 0))
        _ = try Server(
            listener: listener, tls: nil, limits: ServerLimits(), handler: media, clock: ManualClock(),
            logger: quietLogger)
        origin = "http://\(listener.address)"
        enricher.sleep = { _ in try await Task.sleep(for: .seconds(60)) }
    }

    private func push(_ path: String) -> ReceivedPush {
        ReceivedPush(userInfo: ["data": ["attachment-url": origin + path]])
    }

    /// A second delivery would trap.
    private func enrich(_ push: ReceivedPush, with enricher: Enricher) async -> ReceivedPush {
        await withCheckedContinuation { continuation in enricher.enrich(push) { continuation.resume(returning: $0) } }
    }

    @Test func aPushThatCameByWayOfFCMIsReadToo() {
        let push = ReceivedPush(userInfo: [
            "martlet": #"{"id":"n_1","sealed":"AAEC"}"#, "fcm_options": ["image": "https://shop.example/a.png"],
        ])
        #expect(push.notificationID == "n_1")
        #expect(push.sealed == Data([0, 1, 2]))
        #expect(push.attachmentURL?.absoluteString == "https://shop.example/a.png")
    }

    @Test func aSealedPushIsOpenedIllustratedAndReported() async throws {
        try await TestGateway.run { gateway in
            let (key, storage, client) = (
                try PrivateKey.generateP256(), MemoryStorage(), try gateway.library(key: TestGateway.clientKey)
            )
            let registrar = Registrar(gateway: client, storage: storage)
            try await registrar.update { $0.publicKey = Data(key.publicKey.bytes) }
            try await registrar.register(tokenData(1))
            let sent = try await gateway.send(
                #""title":"Lab","link":"app://r/7","attachment_url":"\#(origin)/a?b","data":{"record_id":7},"encrypt":true,"track":true"#
            )
            let payload = try #require(gateway.simulator.inbox.last)
            #expect(!payload.text.contains("record") && !payload.text.contains("://"))
            let sealed = ReceivedPush(
                userInfo: try #require(JSONSerialization.jsonObject(with: Data(payload.payload)) as? [String: Any]))

            var enricher = enricher
            enricher.sealingKey = OpenSSLKey(key: try .generateP256())
            #expect(await enrich(sealed, with: enricher) == sealed)
            (enricher.gateway, enricher.storage, enricher.sealingKey) = (client, storage, OpenSSLKey(key: key))
            let push = await enrich(sealed, with: enricher)
            #expect(push.title == "Lab" && push.data == ["record_id": 7] && push.link?.absoluteString == "app://r/7")
            let file = try #require(push.attachmentFile)
            #expect(try file.pathExtension == "png" && Array(Data(contentsOf: file)) == MediaServer.image)
            try FileManager.default.removeItem(at: file)

            let path = "notifications/" + (sent.text("id") ?? "")
            #expect(try await gateway.call("GET", path)["receipts"]?.text == #"{"received":1,"opened":0}"#)
            try await client.report(.opened, of: push, storage: storage)
            #expect(try await gateway.call("GET", path)["receipts"]?.text == #"{"received":1,"opened":1}"#)
        }
    }

    @Test(arguments: [("/missing.png", 1_000_000), ("/login.png", 1_000_000), ("/large", 100_000)])
    func aBadAttachmentIsLeftOut(path: String, limit: Int) async {
        var enricher = enricher
        enricher.attachmentLimit = limit
        #expect(await enrich(push(path), with: enricher) == push(path))
    }

    @Test func theDeadlineDeliversWhatThereIs() async {
        var enricher = enricher
        enricher.sleep = { [media] _ in await media.stalled.wait() }
        #expect(await enrich(push("/slow"), with: enricher) == push("/slow"))
    }

    @Test func expiryDeliversAtOnceAndOnlyOnce() async {
        let count = Locked(0)
        let enrichment = enricher.enrich(push("/slow")) { _ in count.use { $0 += 1 } }
        await media.stalled.wait()
        enrichment.finish()
        enrichment.finish()
        #expect(count.use { $0 } == 1)
    }
}
