import Engine
import EventLoop
import HTTP
import JSON
import Model

/// What became of what was sent.
@Loop
struct LogEndpoints {
    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        let common = ["purpose", "since", "until", "limit", "cursor"]
        router.add(
            "GET", inApp: "/notifications", for: .read,
            parameters: ["status", "label", "sent_by", "trace_id", "broadcast", "user", "template"] + common,
            use: notifications)
        router.add("GET", inApp: "/notifications/{id}", for: .read, .send, use: notification)
        router.add(
            "GET", inApp: "/deliveries", for: .read,
            parameters: ["notification", "device", "token", "user", "status", "reason", "format"] + common,
            use: deliveries)
    }

    private func notification(_ call: Call, app: App) async throws -> Response {
        let id: NotificationID = try call.id(of: "notification")
        guard let notification = try await gateway.engine.notification(id, within: call.purposes, app: app.name) else {
            throw Problem.notFound("notification")
        }
        guard call.has(.read) else { return try await gateway.answers.response(of: call.disclosing(notification)) }
        return try await gateway.answers.response(of: try await gateway.engine.request(of: id, app: app.name)) {
            json, request in
            notification.write(to: &json)
            (request.map(Headline.init(of:)) ?? Headline()).write(to: &json)
            if let request { json.field("request", json: request) }
        }
    }

    private func notifications(_ call: Call, app: App) async throws -> Response {
        var query = NotificationQuery()
        (query.status, query.label, query.created) = (
            try call.query.word("status"), try call.query.name("label"), try call.query.period()
        )
        (query.purpose, query.purposes) = (try call.query.name("purpose"), call.purposes)
        query.template = try call.query.name("template")
        query.sender = try call.query.name("sent_by")?.text
        query.traceID = try call.query.value("trace_id") { value in
            guard let id = value.string?.lowercased(), Trace.isID(id) else {
                throw InputProblem("must be 32 hex digits: the second field of a traceparent header.")
            }
            return id
        }
        query.isBroadcast = try call.query.optionalFlag("broadcast")
        query.user = try call.query.name("user")
        guard query.user == nil || query.status == .scheduled else {
            throw Query.problem("user", "goes only with status=scheduled. For what was sent, list the deliveries.")
        }
        return try await gateway.answers.page(for: app) {
            try await gateway.engine.headlines(query, page: try call.query.page(), app: app.name)
        } write: { json, item in
            item.0.write(to: &json)
            item.1.write(to: &json)
        }
    }

    private func deliveries(_ call: Call, app: App) async throws -> Response {
        var query = DeliveryQuery()
        query.notification = try call.query.value("notification", NotificationID.init(reading:))
        query.device = try call.query.value("device", DeviceID.init(reading:))
        (query.token, query.user) = (try call.query.token("token"), try call.query.name("user"))
        (query.status, query.reason) = (try call.query.word("status"), try call.query.name("reason")?.text)
        (query.purpose, query.purposes) = (try call.query.name("purpose"), call.purposes)
        query.period = try call.query.period()
        let health = gateway.health(of: app)
        let listing = Listing(
            name: "deliveries", sample: Delivery(notification: NotificationID(number: 0), status: .queued),
            fetch: { [engine = gateway.engine, query] in try await engine.deliveries(query, page: $0, app: app.name) },
            write: { $1.write(to: &$0, hint: app.hint(for: $1, health: health)) })
        return try await listing.response(to: call, app: app, answers: gateway.answers)
    }
}
