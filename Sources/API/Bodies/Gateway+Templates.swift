import Basics
import Engine
import EventLoop
import JSON
import Model

/// The templates that one body names.
struct NamedTemplates: Sendable {
    fileprivate var found: [Name: Template] = [:]

    /// Nil for a request that names none.
    func template(of request: JSON?) throws(InputProblem) -> Template? {
        guard let name = Template.name(in: request) else { return nil }
        guard let template = found[name] else { throw Template.unknown }
        return template
    }
}

extension Gateway {
    private struct TemplatesWanted: Error {
        /// The template's name from each request that has one, repeats included.
        let names: [Name]
    }

    /// How much the templates of one batch may add to it.
    private static let expansionLimit: Int = 8 << 20

    /// As `BodyReader.read`. If any of the `requests` in the body names a template, it fetches those, and parses the body again.
    func readWithTemplates<Value: Sendable, Outcome>(
        _ call: Call, app: App, requests: @escaping @Sendable (JSON) -> [JSON?] = { [$0] },
        _ read: @escaping @Sendable (JSON, NamedTemplates) throws -> Value, use: @Loop (Value) async throws -> Outcome
    ) async throws -> Outcome {
        let names: [Name]
        do {
            return try await bodies.read(
                call,
                { json in
                    let names: [Name] = requests(json).compactMap(Template.name(in:))
                    guard names.isEmpty else { throw TemplatesWanted(names: names) }
                    return try read(json, NamedTemplates())
                }, use: use)
        } catch let wanted as TemplatesWanted {
            names = wanted.names
        }
        // Each request has its own copies until it is stored. They are charged their largest possible size until they are read.
        var size: Int = min(Set(names).count * Template.byteLimit, 2 * Self.expansionLimit)
        await bodies.templates.reserve(size, for: app.name)
        defer { bodies.templates.release(size) }
        var (templates, expansion) = (NamedTemplates(), 0)
        for piece in names.filter({ Template.isName($0.text) }).pieces(of: 100) {
            let unknown: [Name] = piece.filter { templates.found[$0] == nil }
            if !unknown.isEmpty {
                templates.found.merge(try await engine.templates(named: unknown, within: call.purposes, app: app.name))
                { $1 }
            }
            expansion += piece.reduce(0) { $0 + (templates.found[$1]?.fields.count ?? 0) }
            guard expansion <= Self.expansionLimit else {
                throw Problem(
                    413, "body_too_large", "Its templates add over 8 MiB to this batch. Send fewer at a time.")
            }
        }
        let measured: Int = templates.found.values.reduce(0) { $0 + $1.fields.count }
        bodies.templates.release(exchange(&size, with: measured) - measured)
        return try await bodies.read(call, growingBy: expansion, { [templates] in try read($0, templates) }, use: use)
    }
}
