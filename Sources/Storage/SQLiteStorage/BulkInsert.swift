import Basics
import Engine
import SQLSupport

/// Inserts records many to a statement. That halves the cost of a row: SQLite opens the table and its indexes once, and
/// finds the end of each where it left it.
final class BulkInsert<Record> {
    /// A statement for a number of rows, and the numbers and nulls that it still has from its last run. Most are the same
    /// again, and are not bound anew.
    private final class Batch {
        let rowCount: Int
        let statement: Statement
        var bound: [Bound]

        init(rowCount: Int, statement: Statement, width: Int) {
            self.rowCount = rowCount
            self.statement = statement
            bound = Array(repeating: .null, count: rowCount * width)
        }
    }

    private enum Bound: Equatable {
        case null
        case integer(Int)
        case bytes
    }

    private let values: [Column<Record>.Value]
    private let batches: [Batch]

    /// `onConflict` is an upsert clause. Without one, a conflict fails the transaction, and OR FAIL spares SQLite a journal
    /// for undoing one statement.
    init(_ table: Table<Record>, onConflict: String = "", on connection: Connection) throws(StorageError) {
        let row: String = "(" + table.columns.map { _ in "?" }.joined(separator: ", ") + ")"
        let start: String = "INSERT OR FAIL INTO \(table.name) (\(table.columnNames.joined(separator: ", "))) VALUES "
        values = table.columns.map(\.value)
        batches = try [32, 8, 2, 1].map { count throws(StorageError) in
            let sql: String = start + repeatElement(row, count: count).joined(separator: ", ") + " " + onConflict
            return Batch(
                rowCount: count, statement: try Statement(sql, on: connection.handle), width: table.columns.count)
        }
    }

    func callAsFunction(_ records: [Record]) throws {
        var start: Int = 0
        for batch in batches {
            while records.count - start >= batch.rowCount {
                try write(records, from: start, with: batch)
                start += batch.rowCount
            }
        }
    }

    private func write(_ records: [Record], from start: Int, with batch: Batch) throws {
        let statement: Statement = batch.statement
        var bound: [Bound] = exchange(&batch.bound, with: [])
        defer { batch.bound = bound }
        var hasLargeValue: Bool = false
        for column in values.indices {
            // Binds this column of every row, unless it has that value already.
            func bind<Value>(_ value: (Record) -> Value?, as state: (Value) -> Bound, _ bind: (Value?, Int32) -> Void) {
                for row in 0..<batch.rowCount {
                    let place: Int = row * values.count + column
                    let new: Value? = value(records[start + row])
                    let state: Bound = new.map(state) ?? .null
                    guard state == .bytes || state != bound[place] else { continue }
                    bound[place] = state
                    bind(new, Int32(place + 1))
                }
            }
            func state(of bytes: [UInt8]) -> Bound {
                hasLargeValue = hasLargeValue || bytes.count > 16 << 10
                return .bytes
            }
            switch values[column] {
            case .integer(let value): bind(value, as: Bound.integer) { statement.bind($0, at: $1) }
            case .text(let value): bind(value, as: { _ in .bytes }) { statement.bind($0, at: $1) }
            case .utf8(let value): bind(value, as: state) { statement.bind(utf8: $0, at: $1) }
            case .blob(let value): bind(value, as: state) { statement.bind(blob: $0, at: $1) }
            }
        }
        defer {
            // The statement keeps a copy of what was bound.
            for place in bound.indices where hasLargeValue && bound[place] == .bytes {
                statement.bind(Int?.none, at: Int32(place + 1))
            }
        }
        try statement.run()
    }
}
