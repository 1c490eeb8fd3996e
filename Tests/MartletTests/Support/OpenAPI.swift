import Basics
import HTTP
import JSON

/// Checks answers against the OpenAPI document. It is stricter than JSON Schema: a field that the document lacks is a fault.
enum OpenAPI {
    static let document = (try? JSON(parsing: Files.read(projectRoot + "/Sources/API/Embedded/openapi.json"))) ?? .null

    static var operations: [(method: String, path: String, operation: JSON)] {
        (document["paths"]?.members ?? []).flatMap { path in
            (path.value.members ?? []).map { ($0.name.uppercased(), path.name, $0.value) }
        }
    }

    static func properties(of schema: String) -> Set<String> {
        Set(propertyNames(in: document[path: "components/schemas/\(schema)"] ?? .null))
    }

    /// A schema's own properties, and those that it takes from others through `$ref` and `allOf`.
    private static func propertyNames(in schema: JSON) -> [String] {
        if let reference = schema["$ref"]?.string {
            return propertyNames(in: document[path: String(reference.dropFirst(2))] ?? .null)
        }
        let own: [String] = schema["properties"]?.members?.map(\.name) ?? []
        let parts: [JSON] = schema["allOf"]?.elements ?? []
        return own + parts.flatMap { propertyNames(in: $0) }
    }

    static func faults(in reply: Reply, to request: Request) -> [String] {
        if reply.status >= 400 { return faults(in: reply.json, against: ["$ref": "#/components/schemas/Problem"]) }
        var router = Router<JSON>()
        for (method, path, operation) in operations.sorted(by: { $0.path < $1.path }) {
            router.add(method, path, operation)
        }
        guard case .found(let operation, _) = router.match(request.method, Target(request.target)?.segments ?? []),
            let response = operation["responses"]?[String(reply.status)]
        else { return ["\(request.method) \(request.target) is not documented to answer \(reply.status)"] }
        if let type = reply.headers["content-type"]?.prefix(while: { $0 != ";" }), type != "application/json" {
            return response["content"]?[String(type)] == nil ? ["\(type) is not documented"] : []
        }
        guard let schema = response["content"]?["application/json"]?["schema"] else {
            return reply.json.isNull ? [] : ["an undocumented body"]
        }
        return faults(in: reply.json, against: schema)
    }

    static func faults(in value: JSON, against schema: JSON, at path: String = "") -> [String] {
        if let reference = schema["$ref"]?.string {
            return document[path: String(reference.dropFirst(2))].map { faults(in: value, against: $0, at: path) } ?? [
                "no \(reference)"
            ]
        }
        if let choices = schema["anyOf"]?.elements {
            return choices.map { faults(in: value, against: $0, at: path) }.min { $0.count < $1.count } ?? []
        }
        let types = schema["type"]?.elements?.compactMap(\.string) ?? [schema["type"]?.string ?? ""]
        guard types.contains(type(of: value)) || value.integer != nil && types.contains("number") else {
            return ["\(path) is not \(types)"]
        }
        guard schema["enum"]?.elements?.contains(value) != false else { return ["\(path) is \(value.text)"] }
        var found = (value.elements ?? []).flatMap {
            faults(in: $0, against: schema["items"] ?? .null, at: path + "/*")
        }
        guard let members = value.members, let properties = schema["properties"] else { return found }
        found += (schema["required"]?.elements ?? []).compactMap(\.string).filter { value[$0] == nil }.map {
            "\(path)/\($0) is missing"
        }
        for member in members {
            let place = path + "/" + member.name
            found +=
                properties[member.name].map { faults(in: member.value, against: $0, at: place) } ?? [
                    "\(place) is not documented"
                ]
        }
        return found
    }

    private static func type(of value: JSON) -> String {
        switch value {
        case .null: "null"
        case .bool: "boolean"
        case .number: value.integer == nil ? "number" : "integer"
        case .string: "string"
        case .array, .object, .unparsed: value.members == nil ? "array" : "object"
        }
    }
}
