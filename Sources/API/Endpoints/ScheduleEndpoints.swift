import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model

@Loop
struct ScheduleEndpoints {
    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add("POST", inApp: "/schedules", for: .send, use: create)
        router.add("GET", inApp: "/schedules", for: .send, .read, parameters: ["limit", "cursor"], use: list)
        router.add("GET", inApp: "/schedules/{id}", for: .send, .read, use: read)
        router.add("DELETE", inApp: "/schedules/{id}", for: .send, use: delete)
    }

    private func create(_ call: Call, app: App) async throws -> Response {
        try await gateway.readWithTemplates(call, app: app, requests: Self.notification(in:)) {
            try Self.recurrence(in: $0, app: app, templates: $1, of: call)
        } use: { recurrence in
            do {
                try await app.checkReferences(of: recurrence.submission, in: gateway.engine)
            } catch let problem as InputProblem {
                throw problem.under("notification")
            }
            let schedule: Schedule = try await gateway.engine.add(
                recurrence, app: app.name, by: call.requester)
            return try await gateway.answers.response(status: 201, of: schedule) { $1.write(to: &$0, for: call) }
                .located(at: "schedules", schedule.id, in: app)
        }
    }

    private nonisolated static func notification(in json: JSON) -> [JSON?] { [json["notification"]] }

    private nonisolated static func recurrence(in json: JSON, app: App, templates: NamedTemplates, of call: Call)
        throws -> Recurrence
    {
        let template: Template? = try JSON.inside("notification") { try templates.template(of: json["notification"]) }
        let recurrence = try Recurrence(reading: json, by: call.requester, template: template)
        try JSON.inside("notification") {
            // Refuse a bad token now, since no caller is there to be told when the schedule fires.
            if let bad = recurrence.submission.audience.rejected.first {
                throw InputProblem(
                    "is not a token. " + bad.detail, at: "to", "tokens", String(bad.index), code: "invalid_token")
            }
            try app.check(recurrence.submission, now: call.now)
        }
        return recurrence
    }

    private func list(_ call: Call, app: App) async throws -> Response {
        try await gateway.answers.page(for: app) {
            try await gateway.engine.schedules(page: try call.query.page(), within: call.purposes, app: app.name)
        } write: {
            $1.write(to: &$0, for: call)
        }
    }

    private func read(_ call: Call, app: App) async throws -> Response {
        guard
            let schedule = try await gateway.engine.schedule(
                try call.id(of: "schedule"), within: call.purposes, app: app.name)
        else {
            throw Problem.notFound("schedule")
        }
        return try await gateway.answers.response(of: consume schedule) { $1.write(to: &$0, for: call) }
    }

    private func delete(_ call: Call, app: App) async throws -> Response {
        let id: ScheduleID = try call.id(of: "schedule")
        guard try await gateway.engine.delete(id, app: app.name, by: call.requester) else {
            throw Problem.notFound("schedule")
        }
        return .noContent
    }
}

extension Schedule {
    /// A key without `read` sees a schedule's audience and message only if that key made the schedule.
    fileprivate func write(to json: inout JSONWriter, for call: Call) {
        let isShown: Bool = call.has(.read) || sender == call.caller.name
        write(to: &json, request: isShown ? request : request.replacing("notification", with: [:]))
    }

    func write(to json: inout JSONWriter, request: JSON) {
        json.field("id", id.description)
        json.members(Recurrence.Field.words.map { JSON.Member($0, request[$0] ?? .null) })
        json.field("sent_by", sender)
        json.field("created_at", createdAt)
        json.field("next_at", nextAt)
        json.field("last_notification_id", lastNotification?.description)
    }
}
