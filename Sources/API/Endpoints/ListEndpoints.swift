import Engine
import EventLoop
import HTTP
import Model

/// Lists of users. No answer has their members. `ImportEndpoint` takes their files.
@Loop
struct ListEndpoints {
    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add("GET", inApp: "/lists", for: .lists, .send, .read, parameters: ["limit", "cursor"], use: list)
        router.add("GET", inApp: "/lists/{name}", for: .lists, .send, .read, use: read)
        router.add("DELETE", inApp: "/lists/{name}", for: .lists, use: delete)
    }

    private func list(_ call: Call, app: App) async throws -> Response {
        try await gateway.answers.page(for: app) {
            try await gateway.engine.lists(page: try call.query.page(), app: app.name)
        } write: {
            $1.write(to: &$0)
        }
    }

    private func read(_ call: Call, app: App) async throws -> Response {
        guard let list = try await gateway.engine.list(named: call.name(of: "list"), app: app.name) else {
            throw Problem.notFound("list")
        }
        return Response(object: list.write)
    }

    private func delete(_ call: Call, app: App) async throws -> Response {
        let name: Name = try call.name(of: "list")
        guard try await gateway.engine.deleteList(named: name, app: app.name, by: call.requester) else {
            throw Problem.notFound("list")
        }
        return .noContent
    }
}
