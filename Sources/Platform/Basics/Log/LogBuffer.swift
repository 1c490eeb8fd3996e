/// The lines of the process log that wait to be written, up to a limit in bytes.
struct LogBuffer {
    /// Lines to write, and the number that were dropped after the last of them.
    struct Batch: Equatable {
        var lines: [String] = []
        var dropped: Int = 0
    }

    private let capacity: Int
    private var batch: Batch = Batch()
    private var size: Int = 0

    init(capacity: Int) { self.capacity = capacity }

    var isEmpty: Bool { batch.lines.isEmpty && batch.dropped == 0 }

    /// After one line has been dropped, all are until the next `take`, so that the log has a single gap to report.
    mutating func add(_ line: String) {
        guard batch.dropped == 0, size + line.utf8.count <= capacity else {
            batch.dropped += 1
            return
        }
        batch.lines.append(line)
        size += line.utf8.count
    }

    mutating func take() -> Batch {
        size = 0
        return exchange(&batch, with: Batch())
    }
}
