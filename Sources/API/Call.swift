import Access
import Basics
import HTTP
import JSON
import Model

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
