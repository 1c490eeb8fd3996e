import Basics
import Configuration
import Cryptography
import EventLoop
import HTTP
import JSON
import Networking
import Simulator
import Synchronization
import Testing

@testable import martlet

struct Reply {
    let status: Int
    let headers: [Header]
    let json: JSON
    let body: [UInt8]

    subscript(path: String) -> JSON? { json[path: path] }
    func text(_ path: String) -> String? { self[path]?.string }
}

/// A whole gateway in this process, sending to the simulator over TLS on loopback. Every answer that `call` gets is
/// checked against the OpenAPI document.
@Loop
final class TestGateway {
    static let adminKey = "admin-key-0123456789"
    static let clientKey = "client-key"
    static let userTokenSecret = "user-token-secret-0123456789-0123456789"

    nonisolated static let googleKey = Result { try PrivateKey.generateRSA() }

    private static var running = 0
    private static var vacancy = Signal()

    let folder: TemporaryFolder
    let clock: any Clock
    let simulator: Simulator
    let identity: SimulatorIdentity
    let log = CapturedLog()
    private(set) var simulatorServers: [Server] = []
    private(set) var node: Node?
    private var client: Client?
    private let port: HeldPort

    /// `top`, `app` and `apns` are more settings, as entries of a YAML flow mapping.
    static func run(
        clock: any Clock = SystemClock(), top: String = "", app: String = "", apns: String = "",
        _ body: @Loop (TestGateway) async throws -> Void
    ) async throws {
        // They all share one loop, on which too many at once would run into each other's time-outs.
        while running >= 6 { await vacancy.wait() }
        running += 1
        defer {
            running -= 1
            exchange(&vacancy, with: Signal()).raise()
        }
        let gateway = try TestGateway(clock: clock)
        try gateway.writeConfiguration(top: top, app: app, apns: apns)
        try await gateway.start()
        try await body(gateway)
        await gateway.stop()
        for server in gateway.simulatorServers { Task { await server.stop(grace: .zero) } }
    }

    private init(clock: any Clock) throws {
        (folder, identity, self.clock) = (try TemporaryFolder(), try SimulatorIdentity(), clock)
        port = try HeldPort()
        let key = try PrivateKey.generateP256()
        simulator = Simulator(
            keys: [DeveloperKey(teamID: "TEAMSHOP01", keyID: "KEYSHOP001", key: key)], bundleID: nil, clock: clock)
        try folder.write("AuthKey_KEYSHOP001.p8", key.pem)
        try folder.write("simulator.crt", identity.certificate.pem)
        try folder.write("simulator.key", identity.key.pem)
        simulatorServers = try SimulatedEnvironment.allCases.map {
            try simulator.serve(
                $0, on: Listener(on: SocketAddress(ip: .loopback, port: 0)), as: identity, isControllable: true,
                logger: quietLogger)
        }
        simulator.webPush = WebPushRules(key: identity.key, origin: simulatorOrigin)
        simulator.google.key = try Self.googleKey.get()
        try folder.write("google.json", GoogleRules.accountFile(key: Self.googleKey.get(), origin: simulatorOrigin))
    }

    var simulatorOrigin: String { "https://127.0.0.1:\(simulatorServers[0].address.port)" }
    var configurationPath: String { folder.path + "/martlet.yaml" }
    var address: SocketAddress { node?.address ?? SocketAddress(ip: .loopback, port: 0) }

    func writeConfiguration(top: String = "", app: String = "", apns: String = "") throws {
        let urls = simulatorServers.map { "https://127.0.0.1:\($0.address.port)" }
        let shared = """
            team_id: TEAMSHOP01, key_id: KEYSHOP001, key_file: AuthKey_KEYSHOP001.p8, ca_file: simulator.crt,
            production: {url: "\(urls[0])", management_url: "\(urls[0])"}, sandbox: {url: "\(urls[1])", management_url: "\(urls[1])"}
            """
        try folder.write(
            "martlet.yaml",
            """
            {listen: "127.0.0.1:\(port.number)", <<: {retry: {initial: 5ms, max: 20ms, server_error: 10ms}},
            api_keys: {admin: {key: \(Self.adminKey), scopes: admin}, sender: {key: sender-key-0123456789, scopes: send, apps: shop}},
            apps: {
              other: {apns: {bundle_id: com.example.other, \(shared)}},
              shop: {client_key: \(Self.clientKey), user_token_secret: \(Self.userTokenSecret),
               fcm: {service_account_file: google.json, ca_file: simulator.crt, url: "\(urls[0])", retry_wait: 5ms, quota_wait: 5ms},
                apns: {bundle_id: com.example.shop, <<: {\(shared)}, \(apns)}, \(app)}},
            \(top)}
            """)
    }

    func start() async throws {
        node = try await Node(clock: clock, logger: log.logger) { [configurationPath] in
            try Settings(file: configurationPath) { _ in nil }
        }
        client = try Client(to: address)
    }

    func stop() async {
        client.take()?.close()
        await node.take()?.stop()
    }

    /// A path without a leading slash is app shop's.
    @discardableResult
    func call(_ method: String, _ path: String, _ body: String = "", key: String? = adminKey, headers: [Header] = [])
        async throws -> Reply
    {
        let target = path.hasPrefix("/") ? path : "/v1/apps/shop/" + path
        let authorization = key.map { [Header("authorization", "Bearer " + $0)] } ?? []
        let request = Request(method: method, target: target, headers: authorization + headers, body: Array(body.utf8))
        let response = try await #require(client).send(request)
        let reply = Reply(
            status: response.status, headers: response.headers,
            json: response.headers["content-type"]?.hasSuffix("/json") == true || response.status >= 400
                ? try JSON(parsing: response.body) : .null, body: response.body)
        #expect(OpenAPI.faults(in: reply, to: request) == [])
        return reply
    }

    @discardableResult
    func register(_ number: Int, _ fields: String = "") async throws -> Reply {
        let reply = try await call(
            "POST", "devices", #"{"token":"\#(token(number))"\#(fields.isEmpty ? "" : ",")\#(fields)}"#)
        try #require(reply.status < 300, "\(reply.json.text)")
        return reply
    }

    /// Sends, and waits for every outcome.
    @discardableResult
    func send(to audience: String = #"{"tokens":["\#(token(1))"]}"#, _ fields: String = #""body":"Hi""#) async throws
        -> Reply
    {
        let reply = try await call("POST", "notifications?wait=30", #"{"to":\#(audience),\#(fields)}"#)
        try #require(reply.status == 200, "\(reply.json.text)")
        return reply
    }

    /// Sends with a key, and returns a way to wait for the outcome later.
    @discardableResult
    func enqueue(to audience: String = #"{"tokens":["\#(token(1))"]}"#, _ fields: String = #""body":"Hi""#) async throws
        -> (id: String, finished: @Loop () async throws -> Reply)
    {
        let (body, headers) = (
            #"{"to":\#(audience),\#(fields)}"#, [Header("idempotency-key", Hex.encode(randomBytes(8)))]
        )
        let reply = try await call("POST", "notifications", body, headers: headers)
        return (
            try #require(reply.text("id"), "\(reply.json.text)"),
            { try await self.call("POST", "notifications?wait=30", body, headers: headers) }
        )
    }

    func rule(_ text: String) throws { try simulator.add(Rule(reading: json(text))) }

    /// Returns once that many pushes have reached the simulator.
    func arrivals(_ count: Int) async {
        let enough = Signal()
        simulator.observer = { [simulator] _ in if simulator.inbox.count >= count { enough.raise() } }
        if simulator.inbox.count < count { await enough.wait(atMost: hangLimit, on: SystemClock()) }
        #expect(simulator.inbox.count >= count)
    }

    /// Asks again, a round trip at a time, until `path` has what is wanted.
    @discardableResult
    func poll(_ path: String, until isWanted: (Reply) -> Bool) async throws -> Reply {
        let deadline = SystemClock().uptime + hangLimit
        while case let reply = try await call("GET", path), SystemClock().uptime < deadline {
            if isWanted(reply) { return reply }
        }
        throw Failure("\(path) never gave what was wanted")
    }

    @discardableResult
    func health(is state: String) async throws -> Reply {
        try await poll("/v1/apps/shop") { $0.text("health/0/state") == state }
    }
}

extension Client {
    /// With `roots` it speaks TLS.
    convenience init(to address: SocketAddress, roots: [Certificate]? = nil) throws {
        var transport = TransportSettings()
        // All tests share one loop, and under AddressSanitizer the turns of a handshake can take over a minute.
        transport.requestTimeout = .minutes(5)
        var settings = ClientSettings(
            server: try #require(WebAddress("http://\(address)")),
            tls: roots.map { ClientTLS(trust: TrustStore(), extraRoots: $0) },
            transport: transport)
        settings.keptHeaders = [
            "content-type", "location", "retry-after", "idempotent-replayed", "allow", "x-request-id", "apns-id",
            "apns-unique-id",
        ]
        settings.responseLimit = 64 << 20
        self.init(settings: settings)
    }
}

extension Arrival {
    var text: String { String(utf8: payload) }
    var json: JSON? { try? JSON(parsing: payload) }
}
