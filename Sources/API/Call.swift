import Basics
import Domain
import EventLoop
import HTTP
import JSON

/// A request that has found its route and been let in.
struct Call {
    let request: Request
    let caller: Caller
    let query: Query
    /// The values of the path's placeholders, the app's name first.
    let arguments: [String]
    let now: Timestamp

    var isClient: Bool { if case .client = caller { true } else { false } }

    func has(_ scope: Scope) -> Bool { if case .backend(let key) = caller { key.has(scope) } else { false } }

    /// The body as JSON, whatever its `Content-Type` claims.
    func json() throws -> JSON {
        if let encoding = request.headers["content-encoding"], encoding.lowercased() != "identity" {
            throw Problem(415, "unsupported_encoding", "Send the body uncompressed, without Content-Encoding.")
        }
        return try JSON(parsing: normalizedUTF8(request.body))
    }

    /// The id at the end of the path. What is not an id names nothing.
    func id<ID: Identifier>(of what: String) throws(Problem) -> ID {
        guard let id = arguments.last.flatMap({ ID($0) }) else {
            throw .notFound("\(what): ids look like \(ID(number: 1)). The list has filters to find one by")
        }
        return id
    }
}

/// One method on one path: who may call it, what it takes, and what serves it.
final class Endpoint {
    enum Handler {
        case global(@Loop (Call) async throws -> Response)
        /// For a path under `/v1/apps/{app}`.
        case app(@Loop (Call, App) async throws -> Response)
    }

    /// The method and the pattern of the path.
    let name: String
    let permission: Permission
    let parameters: [String]
    let handler: Handler
    let streamsBody: Bool

    init(name: String, permission: Permission, parameters: [String], handler: Handler, streamsBody: Bool = false) {
        self.name = name
        self.permission = permission
        self.parameters = parameters
        self.handler = handler
        self.streamsBody = streamsBody
    }
}

extension Router<Endpoint> {
    /// A route under `/v1/apps/{app}`.
    mutating func add(
        _ method: String, inApp path: String, for scopes: Scope..., clients: Bool = false, parameters: [String] = [],
        streamsBody: Bool = false,
        use handler: @escaping @Loop (Call, App) async throws -> Response
    ) {
        let permission = Permission(scopes: scopes, includesClients: clients)
        add(
            method, "/v1/apps/{app}" + path,
            Endpoint(
                name: "\(method) /v1/apps/{app}\(path)", permission: permission, parameters: parameters,
                handler: .app(handler), streamsBody: streamsBody))
    }

    /// With no scope, it needs no key.
    mutating func add(
        _ method: String, _ path: String, for scopes: Scope..., parameters: [String] = [],
        use handler: @escaping @Loop (Call) async throws -> Response
    ) {
        add(
            method, path,
            Endpoint(
                name: "\(method) \(path)", permission: Permission(scopes: scopes), parameters: parameters,
                handler: .global(handler)))
    }
}
