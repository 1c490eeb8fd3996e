import Engine
import EventLoop
import Model

/// Runs queries beside the writer, so that no search delays a send.
@Loop
final class ReaderPool {
    private var members: [(reader: Reader, worker: Worker, load: Int)]

    init(_ readers: [Reader]) { members = readers.map { ($0, Worker(name: "store-reader"), 0) } }

    /// One snapshot. Keep it short: the write-ahead log cannot start over while it lasts.
    func read<Value: Sendable>(_ query: @escaping @Sendable (Reader) throws -> Value) async throws -> Value {
        let index = members.indices.min { members[$0].load < members[$1].load } ?? 0
        let (reader, worker, _) = members[index]
        members[index].load += 1
        defer { members[index].load -= 1 }
        do {
            return try await worker.run { try reader.database.transaction(writing: false) { try query(reader) } }
        } catch {
            throw StoreUnavailable("\(error)")
        }
    }

    func close() async {
        for (reader, worker, _) in members { try? await worker.run { reader.database.close() } }
    }
}
