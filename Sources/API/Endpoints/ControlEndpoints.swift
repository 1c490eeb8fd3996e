import Engine
import EventLoop
import HTTP
import JSON
import Model

/// Taking notifications back or holding them, and the record of who did what.
@Loop
struct ControlEndpoints {
    enum CancelField: String, Vocabulary { case label }

    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add("POST", inApp: "/notifications/cancel", for: .send, use: cancelByLabel)
        router.add("POST", inApp: "/notifications/{id}/cancel", for: .send, use: cancel)
        router.add("POST", inApp: "/notifications/{id}/recall", for: .send, use: recall)
        router.add("POST", inApp: "/notifications/{id}/pause", for: .send) { try await setPaused(true, $0, app: $1) }
        router.add("POST", inApp: "/notifications/{id}/resume", for: .send) { try await setPaused(false, $0, app: $1) }
        router.add(
            "GET", "/v1/audit", for: .admin, parameters: ["app", "key", "action", "since", "until", "limit", "cursor"],
            use: audit)
    }

    private func cancel(_ call: Call, app: App) async throws -> Response {
        try await answer(
            try await gateway.engine.cancel(
                try call.id(of: "notification"), app: app.name, by: call.requester), to: call)
    }

    private func recall(_ call: Call, app: App) async throws -> Response {
        try await answer(
            try await gateway.engine.recall(
                try call.id(of: "notification"), app: app.name, by: call.requester), to: call)
    }

    private func setPaused(_ isPaused: Bool, _ call: Call, app: App) async throws -> Response {
        try await answer(
            try await gateway.engine.setPaused(
                isPaused, of: try call.id(of: "notification"), app: app.name, by: call.requester), to: call
        )
    }

    private func answer(_ notification: Notification?, to call: Call) async throws -> Response {
        guard let notification else { throw Problem.notFound("notification") }
        return try await gateway.answers.response(of: call.disclosing(notification))
    }

    private func cancelByLabel(_ call: Call, app: App) async throws -> Response {
        let label: Name = try await gateway.bodies.read(call, Self.label, use: { $0 })
        let count: Int = try await gateway.engine.cancel(label: label, app: app.name, by: call.requester)
        return Response { $0.field("cancelled", count) }
    }

    private nonisolated static func label(in json: JSON) throws -> Name {
        var label: Name?
        try json.readFields { (_: CancelField, value: JSON) in label = try Name(reading: value) }
        guard let label else { throw InputProblem("is required: that of the notifications to cancel.", at: "label") }
        return label
    }

    /// A key that is limited to some apps sees only their entries.
    private func audit(_ call: Call) async throws -> Response {
        var query: AuditQuery = AuditQuery()
        query.apps = call.caller.rights?.apps
        if let app = try call.query.name("app")?.text {
            guard query.apps?.contains(app) != false else {
                throw Problem(403, "forbidden", "This key is not for that app.")
            }
            query.apps = [app]
        }
        query.key = try call.query.name("key")?.text
        query.action = try call.query.word("action")
        query.period = try call.query.period()
        return try await gateway.answers.page(for: nil) {
            try await gateway.engine.auditEntries(query, page: try call.query.page())
        } write: {
            $1.write(to: &$0)
        }
    }
}
