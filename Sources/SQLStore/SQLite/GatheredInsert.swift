/// A plain insert that holds its rows back, and writes them many to a statement. That halves the cost of a row: SQLite
/// opens the table and its indexes once, and finds the end of each where it left it.
final class GatheredInsert: Prepared {
    private enum Value {
        case null
        case integer(Int)
        /// In `bytes`.
        case text(Range<Int>)
        case blob(Range<Int>)
    }

    /// A statement for a number of rows, and the values that it still has from its last run. Most are the same again.
    private struct Batch {
        let statement: SQLiteStatement
        let bound: UnsafeMutableBufferPointer<Value>
    }

    private static let batchSizes: [Int] = [32, 8, 2, 1]
    private static let byteLimit: Int = 64 << 10

    private let batches: [Batch]
    private let width: Int
    private let gathering: Gathering
    /// Room for the largest batch. It and each `bound` are freed in `deinit`.
    private let values: UnsafeMutableBufferPointer<Value>
    /// How many of `values` belong to rows that were run. The row being bound follows them.
    private var heldCount: Int = 0
    private var bytes: [UInt8] = []

    init(_ insert: Outline.PlainInsert, on connection: OpaquePointer?, among gathering: Gathering) throws(DatabaseError)
    {
        let row = "(" + repeatElement("?", count: insert.width).joined(separator: ", ") + ")"
        // Any failure ends the whole transaction, and OR FAIL spares SQLite a journal for undoing one statement.
        let start = "INSERT OR FAIL \(insert.target) VALUES "
        let statements = try Self.batchSizes.map { rows throws(DatabaseError) in
            try SQLiteStatement(start + repeatElement(row, count: rows).joined(separator: ", "), on: connection)
        }
        func nulls(rows: Int) -> UnsafeMutableBufferPointer<Value> {
            let buffer = UnsafeMutableBufferPointer<Value>.allocate(capacity: rows * insert.width)
            buffer.initialize(repeating: .null)
            return buffer
        }
        batches = zip(Self.batchSizes, statements).map { Batch(statement: $1, bound: nulls(rows: $0)) }
        values = nulls(rows: Self.batchSizes[0])
        width = insert.width
        self.gathering = gathering
    }

    deinit {
        values.deallocate()
        for batch in batches { batch.bound.deallocate() }
    }

    // No other statement may run between the first `bind` of a row and its `run`: it could write the rows held.

    func bind(_ value: Int?, at index: Int32) { set(value.map(Value.integer), at: index) }
    func bind(text: UnsafeBufferPointer<UInt8>?, at index: Int32) { set(text.map { .text(keep($0)) }, at: index) }
    func bind(blob: UnsafeBufferPointer<UInt8>?, at index: Int32) { set(blob.map { .blob(keep($0)) }, at: index) }

    func run() throws(DatabaseError) {
        heldCount += width
        if heldCount == width { try gathering.hold(self) }
        if heldCount == values.count || bytes.count >= Self.byteLimit { try write() }
    }

    func write() throws(DatabaseError) {
        defer { discard() }
        var start = 0
        for batch in batches {
            while heldCount - start >= batch.bound.count {
                try write(from: start, with: batch)
                start += batch.bound.count
            }
        }
    }

    func discard() {
        heldCount = 0
        bytes.removeAll(keepingCapacity: bytes.capacity <= 2 * Self.byteLimit)
    }

    func anticipate() {}
    func step(mayStopEarly: Bool) -> Bool { false }
    func reset() {}
    func int(at column: Int32) -> Int? { nil }
    func bytes(at column: Int32) -> UnsafeRawBufferPointer? { nil }

    private func set(_ value: Value?, at index: Int32) {
        var room = values.mutableSpan
        room[heldCount + Int(index) - 1] = value ?? .null
    }

    private func keep(_ piece: UnsafeBufferPointer<UInt8>) -> Range<Int> {
        bytes.append(contentsOf: piece)
        return bytes.count - piece.count..<bytes.count
    }

    private func write(from start: Int, with batch: Batch) throws(DatabaseError) {
        let statement = batch.statement
        defer { statement.reset() }
        bytes.withUnsafeBufferPointer { bytes in
            for offset in batch.bound.indices {
                let (value, index) = (values[start + offset], Int32(offset + 1))
                switch (value, exchange(&batch.bound[offset], with: value)) {
                case (.null, .null): break
                case (.integer(let number), .integer(let last)) where number == last: break
                case (.null, _): statement.bind(nil, at: index)
                case (.integer(let number), _): statement.bind(number, at: index)
                case (.text(let range), _): statement.bind(text: UnsafeBufferPointer(rebasing: bytes[range]), at: index)
                case (.blob(let range), _): statement.bind(blob: UnsafeBufferPointer(rebasing: bytes[range]), at: index)
                }
            }
        }
        try statement.run()
    }
}
