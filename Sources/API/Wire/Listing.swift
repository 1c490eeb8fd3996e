import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model
import Transfer

/// All exports take turns on one thread, a page at a time, so that their number adds no threads.
let exportWorker: Worker = Worker(name: "export")

/// A list that can be read a page at a time, or with `format`, exported whole.
@Loop
struct Listing<Item: Sendable> {
    let name: String
    /// Any item, for the names of the columns.
    let sample: Item
    let fetch: @Loop (PageRequest) async throws -> Page<Item>
    let write: @Sendable (inout JSONWriter, Item) -> Void

    func response(to call: Call, app: App, answers: AnswerWriter) async throws -> Response {
        guard let format: ExportFormat = try call.query.word("format") else {
            return try await answers.page(for: app, fetch: { try await fetch(try call.query.page()) }, write: write)
        }
        var next: PageRequest? = PageRequest(limit: 1000, cursor: try call.query.page().cursor)
        let more: @Loop () async throws -> [UInt8]? = {
            guard let request = next else { return nil }
            return try await answers.inTurn(of: app) {
                let page = try await fetch(request)
                next = page.next.map { PageRequest(limit: request.limit, cursor: $0) }
                return try await exportWorker.run { [write] in
                    try page.items.flatMap { item in try format.line(of: JSONWriter.object { write(&$0, item) }) }
                }
            }
        }
        let headers = [
            Header("content-type", format.contentType),
            Header("content-disposition", "attachment; filename=\(name).\(format.rawValue)"),
        ]
        // Fetch the first page before sending the status, so that a store that is down gives an error and not a truncated 200.
        let body = try format.head(like: JSONWriter.object { write(&$0, sample) }) + (try await more() ?? [])
        var response = Response(status: 200, headers: headers, body: body)
        response.more = more
        return response
    }
}
