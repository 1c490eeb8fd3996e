import Engine
import EventLoop
import HTTP
import JSON
import Model

/// Writes answers that may be long on a worker, and frees their source values there too, so that the loop is not held up.
@Loop
struct AnswerWriter {
    /// An answer whose lists have no more entries than this is written on the loop.
    static let shortLimit: Int = 100

    /// About the most that a page takes while it is read, decoded and written.
    private static let pageSize: Int = 16 << 20

    private let worker: Worker = Worker(name: "answers")
    private let pages = SharedMemory(limit: 4 * pageSize)

    /// Reads and writes one page in the app's turn. Only a few pages are made at once, so that they neither fill the memory nor crowd the
    /// readers. `make` must not wait for a commit. Pages that belong to no app share the turns of a nil `app`.
    func inTurn<Value>(of app: App?, _ make: () async throws -> Value) async rethrows -> Value {
        await pages.reserve(Self.pageSize, for: app?.name ?? "")
        defer { pages.release(Self.pageSize) }
        return try await make()
    }

    /// A JSON object whose members `write` makes from `value`. Pass the total length of its lists as `entries`, if known, so that a
    /// short answer can stay on the loop.
    func response<Value: Sendable>(
        status: Int = 200, of value: consuming Value, entries: Int = .max,
        write: @escaping @Sendable (inout JSONWriter, Value) -> Void
    ) async throws -> Response {
        let value: Value = consume value
        guard entries > Self.shortLimit else { return Response(status: status) { write(&$0, value) } }
        let slot: Slot<Value> = Slot(consume value)
        return try await worker.run {
            Response(status: status) { json in
                if let value = slot.take() { write(&json, value) }
            }
        }
    }

    func response(status: Int = 200, of notification: Notification) async throws -> Response {
        try await response(status: status, of: notification, entries: notification.rejected.count) { $1.write(to: &$0) }
    }

    /// One page of a listing.
    func page<Item: Sendable>(
        for app: App?, fetch: () async throws -> Page<Item>, write: @escaping @Sendable (inout JSONWriter, Item) -> Void
    ) async throws -> Response {
        try await inTurn(of: app) {
            try await response(of: try await fetch()) { json, page in
                json.field("items", each: page.items, write)
                json.field("next_cursor", page.next?.description)
            }
        }
    }
}
