import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model

@Loop
struct TemplateEndpoints {
    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add(
            "GET", inApp: "/templates", for: .templates, .send, .read, parameters: ["limit", "cursor"], use: list)
        router.add("GET", inApp: "/templates/{name}", for: .templates, .send, .read, use: read)
        router.add("PUT", inApp: "/templates/{name}", for: .templates, use: put)
        router.add("DELETE", inApp: "/templates/{name}", for: .templates, use: delete)
    }

    private func list(_ call: Call, app: App) async throws -> Response {
        try await gateway.answers.page(for: app) {
            let page: Page<Template> = try await gateway.engine.templates(
                page: try call.query.page(), within: call.purposes, app: app.name)
            return try await exportWorker.run { try page.map { try $0.described() } }
        } write: {
            $0.members($1)
        }
    }

    private func read(_ call: Call, app: App) async throws -> Response {
        let name: Name = try call.name(of: "template")
        guard
            let template = try await gateway.engine.templates(named: [name], within: call.purposes, app: app.name)[name]
        else {
            throw Problem.notFound("template")
        }
        return try response(status: 200, of: template)
    }

    private func put(_ call: Call, app: App) async throws -> Response {
        let name: Name = try call.name(of: "template")
        let condition = Precondition(call.request.headers)
        return try await gateway.bodies.read(call) { json in
            let template = try Template(name: name, reading: json)
            let trial: JSON = ["to": ["users": .array(["anyone"])]]
            try app.check(
                Submission(reading: trial, under: app.policy, template: template, by: call.requester), now: call.now)
            return template
        } use: { template in
            let stored: Template = try await gateway.engine.put(
                template, app: app.name, by: call.requester, if: condition.holds)
            return try response(status: stored.version == 1 ? 201 : 200, of: stored)
        }
    }

    private func delete(_ call: Call, app: App) async throws -> Response {
        guard
            try await gateway.engine.deleteTemplate(
                named: call.name(of: "template"), app: app.name, by: call.requester,
                if: Precondition(call.request.headers).holds)
        else { throw Problem.notFound("template") }
        return .noContent
    }

    private func response(status: Int, of template: Template) throws -> Response {
        let members: [JSON.Member] = try template.described()
        var response = Response(status: status) { $0.members(members) }
        response.headers.append(Header("etag", "\"\(template.version)\""))
        return response
    }
}

/// `If-Match` and `If-None-Match`, for a resource whose entity tag is its version.
private struct Precondition: Sendable {
    private let match: String?
    private let noneMatch: String?

    init(_ headers: [Header]) { (match, noneMatch) = (headers["if-match"], headers["if-none-match"]) }

    @Sendable func holds(for version: Int?) -> Bool {
        match.map { Self.list($0, has: version) } != false && noneMatch.map { Self.list($0, has: version) } != true
    }

    /// Whether the header lists this version. `W/` and quotes are ignored, since a compressing proxy marks a tag as weak, and a shell
    /// strips quotes.
    private static func list(_ header: String, has version: Int?) -> Bool {
        guard let version else { return false }
        return header.split(separator: ",").map { String($0).trimmed.trimmingPrefix("W/").filter { $0 != "\"" } }
            .contains { $0 == "*" || $0 == String(version) }
    }
}
