import Basics
import Cryptography
import EventLoop
import HTTP
import JSON
import Networking

/// A self-signed certificate, which clients are given as their root.
package struct SimulatorIdentity: Sendable {
    package let key: PrivateKey
    package let certificate: Certificate

    package init(key: PrivateKey, certificate: Certificate) {
        self.key = key
        self.certificate = certificate
    }

    /// For loopback and any further `hosts`.
    package init(hosts: [String] = []) throws(CryptographyError) {
        key = try .generateP256()
        let names = (["localhost", "127.0.0.1", "::1"] + hosts).map { (IPAddress($0) == nil ? "DNS:" : "IP:") + $0 }
        certificate = try .selfSigned(key: key, names: names)
    }
}

extension Simulator {
    /// Serves one environment over TLS. `isControllable` adds the control routes, which take no key.
    package func serve(
        _ environment: SimulatedEnvironment, on listener: Listener, as identity: SimulatorIdentity,
        isControllable: Bool, logger: Logger
    ) throws -> Server {
        var limits = ServerLimits()
        (limits.streams, limits.bodyBytes, limits.idleTimeout) = (1, 64 << 10, .days(7))
        return try Server(
            listener: listener, tls: try .server(as: Identity(certificates: [identity.certificate], key: identity.key)),
            limits: limits,
            handler: Frontend(simulator: self, environment: environment, isControllable: isControllable), clock: clock,
            logger: logger)
    }
}

@Loop
private final class Frontend: AsyncHandler {
    private let simulator: Simulator
    private let environment: SimulatedEnvironment
    private var control: Router<Simulator.ControlRoute> = Router()

    init(simulator: Simulator, environment: SimulatedEnvironment, isControllable: Bool) {
        self.simulator = simulator
        self.environment = environment
        for route in simulator.controlRoutes where isControllable { control.add(route.method, route.path, route) }
    }

    func respond(to request: Request) async -> Response { await respond(to: request, on: nil) }

    func responder(for session: HTTP2Session, on connection: Connection) -> (any HTTP2Responder)? {
        SimulatedConnection(session: session, connection: connection) { await self.respond(to: $0, on: $1) }
    }

    private func respond(to request: Request, on stream: SimulatedStream?) async -> Response {
        if request.target.hasPrefix("/simulator/"),
            case .found(let route, _) = control.match(request.method, Target(request.target)?.segments ?? [])
        {
            do { return try route.handle(request) } catch {
                let problem = error as? InputProblem
                return Self.failure(
                    problem == nil ? 400 : 422, "detail", problem?.detail ?? "The body is not JSON: \(error).")
            }
        }
        return await simulator.receive(request, on: stream, in: environment)
            ?? Self.failure(505, "detail", "APNs speaks only HTTP/2.")
    }

    func screen(_ request: Request) -> Response? { nil }

    func response(for refusal: Refusal) -> Response {
        refusal.status == 413
            ? Self.failure(413, "reason", "PayloadTooLarge") : Self.failure(refusal.status, "detail", refusal.detail)
    }

    private static func failure(_ status: Int, _ name: StaticString, _ text: String) -> Response {
        Response(status: status, json: JSONWriter.object { $0.field(name, text) })
    }
}
