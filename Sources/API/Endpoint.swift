import Access
import Engine
import EventLoop
import HTTP
import Model

/// One method on one path: who may call it, what it takes, and what serves it.
final class Endpoint {
    enum Handler {
        case global(@Loop (Call) async throws -> Response)
        /// For a path under `/v1/apps/{app}`. The handler must either throw or answer through the `Reply`.
        case app(@Loop (Call, App, Reply) throws -> Void)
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
        add(method, inApp: path, for: scopes, clients: clients, parameters: parameters, streamsBody: streamsBody) {
            call, app, reply in
            reply.sendLater { try await handler(call, app) }
        }
    }

    /// The same, for a handler that can do without a task.
    mutating func add(
        _ method: String, inApp path: String, for scopes: [Scope], clients: Bool = false, parameters: [String],
        streamsBody: Bool = false, replying handler: @escaping @Loop (Call, App, Reply) throws -> Void
    ) {
        let permission = Permission(scopes: scopes, includesClients: clients)
        add(
            method, "/v1/apps/{app}" + path,
            Endpoint(
                name: "\(method) /v1/apps/{app}\(path)", permission: permission, parameters: parameters,
                handler: .app(handler), streamsBody: streamsBody))
    }

    /// A route outside any app. If it has no scopes, it needs no key.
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
