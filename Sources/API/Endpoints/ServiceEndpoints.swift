import Domain
import EventLoop
import HTTP
import JSON

/// The gateway itself: its apps, its health and its description.
@Loop
struct ServiceEndpoints {
    static let openAPI: [UInt8] = Array(embeddedFiles.first { $0.name == "openapi.json" }?.text.utf8 ?? "".utf8)

    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add("GET", "/v1/apps", for: .read, use: apps)
        router.add("GET", inApp: "", for: .read) { _, app in Response { write(app, to: &$0) } }
        router.add("POST", "/v1/reload", for: .admin, use: reload)
        router.add("GET", "/healthz") { _ in Response { $0.field("status", "ok") } }
        router.add("GET", "/readyz", use: ready)
        router.add("GET", "/openapi.json") { _ in Response(json: Self.openAPI) }
    }

    private func apps(_ call: Call) -> Response {
        var page = Page<App>()
        if case .backend(let key) = call.caller {
            page.items = gateway.apps.values.filter { key.reaches($0.name) }.sorted { $0.name < $1.name }
        }
        return Response(page: page) { write($1, to: &$0) }
    }

    private func write(_ app: App, to json: inout JSONWriter) {
        json.field("name", app.name)
        json.field("health", each: gateway.health(of: app)) { $1.write(to: &$0) }
    }

    private func reload(_ call: Call) async throws -> Response {
        try await gateway.host?.reload()
        return .noContent
    }

    private func ready(_ call: Call) throws -> Response {
        guard !gateway.waiters.isStopping else { throw Problem(503, "stopping", "Martlet is shutting down.") }
        guard gateway.store.isWritable else {
            throw Problem(503, "store_unavailable", "The database cannot be written. Is the disk full?")
        }
        return Response { $0.field("status", "ok") }
    }
}
