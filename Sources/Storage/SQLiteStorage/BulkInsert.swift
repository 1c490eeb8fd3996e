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
        var place: Int = 0
        for record in records[start..<start + batch.rowCount] {
            for column in values.indices {
                let index: Int32 = Int32(place + 1)
                // Notes the new value, and returns whether it must be bound.
                func isChange(to state: Bound) -> Bool {
                    exchange(&bound[place], with: state) != state || state == .bytes
                }
                func isChange(toBytes bytes: [UInt8]?) -> Bool {
                    hasLargeValue = hasLargeValue || bytes?.count ?? 0 > 16 << 10
                    return isChange(to: bytes == nil ? .null : .bytes)
                }
                switch values[column] {
                case .integer(let value):
                    let new: Int? = value(record)
                    if isChange(to: new.map(Bound.integer) ?? .null) { statement.bind(new, at: index) }
                case .text(let value):
                    let new: String? = value(record)
                    if isChange(to: new == nil ? .null : .bytes) { statement.bind(new, at: index) }
                case .utf8(let value):
                    let new: [UInt8]? = value(record)
                    if isChange(toBytes: new) { statement.bind(utf8: new, at: index) }
                case .blob(let value):
                    let new: [UInt8]? = value(record)
                    if isChange(toBytes: new) { statement.bind(blob: new, at: index) }
                }
                place += 1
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
