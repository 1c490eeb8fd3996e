import Basics
import Cryptography
import EventLoop
import HTTP
import Networking
import Testing

/// The server over real sockets, with a handler that echoes.
@Loop
struct ServerTests {
    @Loop
    final class Echo: AsyncHandler {
        let entered = Signal()
        let release = Signal()

        func respond(to request: Request) async -> Response {
            if request.target == "/hold" {
                entered.raise()
                await release.wait()
            }
            if request.target.hasPrefix("/pieces") {
                var response = Response(status: 200, body: Array("first".utf8))
                response.more = { [release] in
                    await release.wait()
                    guard request.target == "/pieces" else { throw NetworkError(.broken, "the rest is lost") }
                    return nil
                }
                return response
            }
            let body = request.target == "/large" ? [UInt8](repeating: 0x78, count: 16 << 20) : request.body
            return Response(status: 200, headers: [Header("location", "a\r\nforged: 1")], body: body)
        }

        func screen(_ request: Request) -> Response? { request.target == "/private" ? Response(status: 401) : nil }
        func response(for refusal: Refusal) -> Response {
            Response(status: refusal.status, body: Array(refusal.code.utf8))
        }
    }

    let clock = ManualClock()
    let echo = Echo()

    private func start(
        on address: String = "127.0.0.1:0", tls: TLSContext? = nil, _ adjust: (inout ServerLimits) -> Void = { _ in }
    ) throws -> Server {
        var limits = ServerLimits()
        adjust(&limits)
        return try Server(
            listener: Listener(on: #require(SocketAddress(address))), tls: tls, limits: limits, handler: echo,
            clock: clock, logger: quietLogger)
    }

    /// A whole exchange on another connection, after which the server has seen what was said before.
    private func roundTrip(_ server: Server) async throws {
        let other = try await RawClient(to: server.address)
        other.say("GET / HTTP/1.0\r\n\r\n")
        #expect(await other.hear().hasPrefix("HTTP/1.1 200"))
    }

    @Test(arguments: ["127.0.0.1:0", "[::1]:0"], [false, true])
    func largeBodiesGoBothWays(address: String, isSecure: Bool) async throws {
        guard !address.hasPrefix("[") || Files.exists("/proc/net/if_inet6") else {
            try Test.cancel("this machine has no IPv6")
        }
        let key = try PrivateKey.generateP256()
        let certificate = try Certificate.selfSigned(key: key, names: ["IP:127.0.0.1", "IP:::1"])
        let server = try start(
            on: address, tls: isSecure ? .server(as: Identity(certificates: [certificate], key: key)) : nil)
        let client = try Client(to: server.address, roots: isSecure ? [certificate] : nil)
        let body = Array(repeatElement(randomBytes(1021), count: 3000).joined())
        let response = try await client.send(Request(method: "POST", target: "/", body: body))
        #expect(response.body == body)
        #expect(response.headers["location"] == "a  forged: 1")
        clock.advance(by: .seconds(1))  // A quiet moment, in which the TLS buffers are swapped for small ones.
        #expect(try await client.send(Request(method: "POST", target: "/", body: body)).body == body)
        #expect(try await client.send(Request(method: "POST", target: "/", body: body + body)).status == 413)
        let long = Header("x", String(repeating: "x", count: 40_000))
        #expect(try await client.send(Request(method: "GET", target: "/", headers: [long])).status == 431)
    }

    @Test func aCertificateForAnotherNameIsRefused() async throws {
        let key = try PrivateKey.generateP256()
        let certificate = try Certificate.selfSigned(key: key, names: ["DNS:elsewhere.example"])
        let server = try start(tls: .server(as: Identity(certificates: [certificate], key: key)))
        for host in ["127.0.0.1", "localhost"] {
            let address = WebAddress(secureHost: host, port: server.address.port)
            let tls = ClientTLS(trust: TrustStore(), extraRoots: [certificate])
            let client = Client(settings: ClientSettings(server: address, tls: tls), clock: clock)
            let error = await #expect(throws: NetworkError.self) {
                try await client.send(Request(method: "GET", target: "/"))
            }
            #expect(error?.kind == .certificate && error?.description.contains("mismatch") == true)
        }
        let cleartext = try await RawClient(to: server.address)
        cleartext.say("GET / HTTP/1.1\r\nHost: x\r\n\r\n")
        #expect(await cleartext.hear().hasSuffix("tls_required"))
    }

    @Test func pipelinedAnswersKeepTheirOrderAfterTheClientFinishes() async throws {
        let client = try await RawClient(to: start().address)
        client.say(
            "POST /hold HTTP/1.1\r\nHost: x\r\nContent-Length: 3\r\n\r\noneHEAD / HTTP/1.1\r\nHost: x\r\nContent-Length: 3\r\n\r\ntwo"
        )
        client.say("POST / HTTP/1.1\r\nHost: x\r\nConnection: close\r\nContent-Length: 5\r\n\r\nthree")
        await echo.entered.wait()
        echo.release.raise()
        let bodies = await client.hear().split(separator: "HTTP/1.1 200 OK").map {
            $0.split(separator: "\r\n\r\n").dropFirst().joined()
        }
        #expect(bodies == ["one", "", "three"])
        #expect(!client.text.contains("\nforged"))
    }

    @Test func aLongAnswerOverHTTP1ArrivesWholeBeforeTheNext() async throws {
        let client = try await RawClient(to: start().address)
        let body = Array(repeatElement(randomBytes(1021), count: 700).joined())
        client.say(Array("POST / HTTP/1.1\r\nHost: x\r\nContent-Length: \(body.count)\r\n\r\n".utf8) + body)
        client.say("GET /?next HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        await client.hear()
        let expected = Array("content-length: \(body.count)\r\n\r\n".utf8) + body + "HTTP/1.1 200".utf8
        let start = try #require(client.heard.firstRange(of: expected.prefix(20))).lowerBound
        #expect(client.heard[start...].starts(with: expected))
    }

    @Test(arguments: [("/private", 100, "401"), ("/", 5 << 20, "413")])
    func aBodyThatWillBeRefusedIsNotWaitedFor(path: String, length: Int, status: String) async throws {
        let client = try await RawClient(to: start().address)
        client.say("POST \(path) HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: \(length)\r\n\r\n")
        #expect(await client.hear().hasPrefix("HTTP/1.1 " + status))
    }

    @Test(arguments: [
        [], Array("POST / HT".utf8), Array("POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nab".utf8),
        Frame.preface,
        Frame.preface + Frame.make(type: 1, stream: 1, Frame.requestHeaders),
    ])
    func aRequestThatNeverEndsIsDropped(start bytes: [UInt8]) async throws {
        let server = try start()
        let client = try await RawClient(to: server.address)
        client.say(bytes)
        try await roundTrip(server)
        clock.advance(by: .seconds(29))
        try await roundTrip(server)
        #expect(!client.isClosed)
        clock.advance(by: .seconds(1))
        await client.hear()
        #expect(client.isClosed)
    }

    @Test func anIdleConnectionOutlastsTheReadTimeoutButNotItsOwn() async throws {
        let server = try start()
        let client = try await RawClient(to: server.address)
        client.say("GET / HTTP/1.1\r\nHost: x\r\n\r\n")
        await client.hear { !$0.heard.isEmpty }
        clock.advance(by: .minutes(14))
        try await roundTrip(server)
        #expect(!client.isClosed)
        clock.advance(by: .minutes(1))
        await client.hear()
        #expect(client.isClosed)
    }

    @Test func aReaderThatTakesNothingIsDropped() async throws {
        let server = try start()
        let client = try await RawClient(to: server.address)
        client.connection.isReadingPaused = true
        client.say("GET /large HTTP/1.1\r\nHost: x\r\n\r\n")
        for _ in 0..<10 {
            try await roundTrip(server)
            clock.advance(by: .seconds(30))
        }
        client.connection.isReadingPaused = false
        await client.hear()
        #expect(client.isClosed && client.heard.count < 16 << 20)
    }

    @Test func aSlowReaderGetsEverything() async throws {
        let server = try start()
        let client = try await RawClient(to: server.address)
        client.say("GET /large HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        for _ in 0..<20 {
            let enough = client.heard.count + (200 << 10)
            await client.hear { $0.heard.count >= enough }
            client.connection.isReadingPaused = true
            for _ in 0..<3 { try await roundTrip(server) }
            clock.advance(by: .seconds(8))
            client.connection.isReadingPaused = false
        }
        await client.hear()
        #expect(client.heard.count > 16 << 20)
    }

    @Test(arguments: [(window: 32 << 10, isKept: true), (window: 100, isKept: false)])
    func aReaderOverHTTP2IsKeptWhileItMakesProgress(window: Int, isKept: Bool) async throws {
        let server = try start()
        let client = try await RawClient(to: server.address)
        let head = [0x82, 0x86, 0x04, 0x06] + Array("/large".utf8) + [0x01, 0x01, 0x78]
        client.say(Frame.preface + Frame.make(type: 1, flags: 5, stream: 1, head))
        let increment: [UInt8] = [0, 0, UInt8(window >> 8), UInt8(window & 0xFF)]
        for step in 0..<6 {
            await client.hear { $0.heard.count >= 65_535 + step * window }
            try await roundTrip(server)
            clock.advance(by: .seconds(20))
            client.say(Frame.make(type: 8, increment) + Frame.make(type: 8, stream: 1, increment))
        }
        await client.hear { isKept && $0.heard.count >= 65_535 + 6 * window }
        #expect(client.isClosed != isKept)
    }

    @Test(arguments: [("/pieces", false), ("/pieces?broken", true)])
    func overHTTP10OnlyAWholeAnswerEndsCleanly(target: String, isReset: Bool) async throws {
        let client = try await RawClient(to: start().address)
        client.say("GET \(target) HTTP/1.0\r\n\r\n")
        await client.hear { $0.text.hasSuffix("first") }
        echo.release.raise()
        await client.hear()
        #expect(client.isClosed && (client.failure != nil) == isReset)
    }

    @Test(arguments: ["ping", "reset", "continuation", "settings"])
    func aFloodOfFramesEndsTheConnection(kind: String) async throws {
        let server = try start()
        let client = try await RawClient(to: server.address)
        client.say(Frame.preface + (kind == "continuation" ? Frame.make(type: 1, stream: 1, Frame.requestHeaders) : []))
        for stream in stride(from: 1, to: 10_000, by: 2) {
            switch kind {
            case "ping": client.say(Frame.make(type: 6, [UInt8](repeating: 0, count: 8)))
            case "settings": client.say(Frame.make(type: 4))
            case "continuation": client.say(Frame.make(type: 9, stream: 1))
            default:
                client.say(
                    Frame.make(type: 1, flags: 5, stream: stream, Frame.requestHeaders)
                        + Frame.make(type: 3, stream: stream, [0, 0, 0, 8]))
            }
        }
        await client.hear()
        #expect(client.isClosed)
        try await roundTrip(server)
    }

    @Test func connectionsPastTheLimitAreClosed() async throws {
        let server = try start { $0.connections = 1 }
        let (first, second) = (try await RawClient(to: server.address), try await RawClient(to: server.address))
        await second.hear()
        first.say("GET / HTTP/1.0\r\n\r\n")
        #expect(second.isClosed)
        #expect(await first.hear().hasPrefix("HTTP/1.1 200"))
    }

    @Test func fullBuffersRefuseLargeBodiesButNotSmallOnes() async throws {
        let server = try start { $0.bufferedBytes = 1 << 20 }
        let client = try Client(to: server.address)
        let large = [UInt8](repeating: 0x78, count: 700 << 10)
        let held = Task { try await client.send(Request(method: "POST", target: "/hold", body: large)) }
        await echo.entered.wait()
        #expect(try await client.send(Request(method: "POST", target: "/", body: large)).status == 503)
        #expect(try await client.send(Request(method: "POST", target: "/", body: [1, 2, 3])).status == 200)
        echo.release.raise()
        #expect(try await held.value.status == 200)
        #expect(try await client.send(Request(method: "POST", target: "/", body: large)).status == 200)
    }

    @Test func stoppingFinishesWhatWasAsked() async throws {
        let server = try start()
        let client = try Client(to: server.address)
        let held = Task { try await client.send(Request(method: "POST", target: "/hold", body: [7])) }
        await echo.entered.wait()
        let stopping = Task { await server.stop(grace: .seconds(8)) }
        await Task.yield()
        await #expect(throws: NetworkError.self) { try await RawClient(to: server.address) }
        echo.release.raise()
        #expect(try await held.value.body == [7])
        await stopping.value
    }
}
