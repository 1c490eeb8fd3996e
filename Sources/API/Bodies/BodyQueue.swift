import Basics
import EventLoop
import JSON

/// Parses bodies on one worker, in bounded memory. A body is charged its largest possible size until it is parsed, and then its real
/// size until its value is freed.
@Loop
final class BodyQueue {
    private let worker: Worker
    private let memory: SharedMemory

    init(name: String, memoryLimit: Int) {
        worker = Worker(name: name)
        memory = SharedMemory(limit: memoryLimit)
    }

    @inline(never)
    func read<Value: Sendable, Outcome>(
        _ body: [UInt8], of app: String = "", growingBy growth: Int = 0,
        _ read: @escaping @Sendable (JSON) throws -> Value,
        use: @Loop (Value) async throws -> Outcome
    ) async throws -> Outcome {
        let added: Int = growth == 0 ? 0 : JSONDocument.largestSizeInMemory(bytes: growth)
        var size: Int = JSONDocument.largestSizeInMemory(bytes: body.count) + added
        await memory.reserve(size, for: app)
        let slot: Slot<Value> = Slot()
        // By the time that this runs, the slot has the last reference to the value.
        defer { worker.start({ _ = slot.take() }, then: { [memory, size] in memory.release(size) }) }
        do {
            let (value, measured): (Value, Int) = try await worker.run {
                let document: JSONDocument = try JSONDocument(parsing: normalizedUTF8(body))
                return (try read(document.root), document.sizeInMemory + added)
            }
            slot.fill(with: value)
            memory.release(exchange(&size, with: measured) - measured)
            return try await use(value)
        }
    }
}
