import Basics
import Engine
import JSON
import Model

/// The current row of a result, as a database's library has it.
package protocol RowSource: AnyObject {
    func column(named name: String) -> Int32?
    func integer(at column: Int32) -> Int?
    func text(at column: Int32) -> String?
    func bytes(at column: Int32) -> [UInt8]?
}

/// Reads a row's columns by their names. A decoder asks for them in the same order for every row, so each name is looked up once, and its
/// column is remembered.
@usableFromInline
package final class Row {
    private let source: any RowSource
    /// The column of each name, keyed by the name literal's address, which is cheaper to compare than its text.
    private var places: [(literal: Int, column: Int32)] = []
    private var next: Int = 0
    private var missing: String?

    package init(of source: any RowSource) { self.source = source }

    /// Throws if `decode` asked for a column that the statement does not have.
    @inlinable
    package func read<Value>(_ decode: (Row) throws -> Value) throws -> Value {
        let value: Value = try decode(self)
        try finish()
        return value
    }

    package func int(_ name: StaticString) -> Int { optionalInt(name) ?? 0 }
    package func optionalInt(_ name: StaticString) -> Int? { column(name).flatMap(source.integer) }
    package func flag(_ name: StaticString) -> Bool { int(name) != 0 }
    package func time(_ name: StaticString) -> Timestamp { Timestamp(milliseconds: int(name)) }
    package func optionalTime(_ name: StaticString) -> Timestamp? {
        optionalInt(name).map(Timestamp.init(milliseconds:))
    }
    package func text(_ name: StaticString) -> String? { column(name).flatMap(source.text) }
    package func bytes(_ name: StaticString) -> [UInt8]? { column(name).flatMap(source.bytes) }
    package func notification(_ name: StaticString) -> NotificationID { NotificationID(number: int(name)) }
    package func device(_ name: StaticString) -> DeviceID { DeviceID(number: int(name)) }

    func name(_ name: StaticString) -> Name? { text(name).map(Name.init(stored:)) }
    func token(_ name: StaticString) -> DeviceToken? { text(name).map(DeviceToken.init(stored:)) }
    func word<Word: Coded>(_ name: StaticString) throws(StorageError) -> Word { try Word(code: int(name)) }

    func json(_ name: StaticString) throws(StorageError) -> JSON? {
        guard let bytes = bytes(name) else { return nil }
        do { return try JSON(parsing: bytes) } catch { throw .damaged("a value of \(name) that is not JSON") }
    }

    func optionalWord<Word: Coded>(_ name: StaticString) throws(StorageError) -> Word? {
        guard let code = optionalInt(name) else { return nil }
        return try Word(code: code)
    }

    @usableFromInline
    func finish() throws(StorageError) {
        next = 0
        if let missing { throw StorageError(.refused, "a statement has no column \(missing)") }
    }

    private func column(_ name: StaticString) -> Int32? {
        let literal = Int(bitPattern: name.utf8Start)
        if next < places.count, places[next].literal == literal {
            next += 1
            return places[next - 1].column
        }
        if let place = places.firstIndex(where: { $0.literal == literal }) {
            next = place + 1
            return places[place].column
        }
        guard let column = source.column(named: name.description) else {
            missing = name.description
            return nil
        }
        places.append((literal, column))
        next = places.count
        return column
    }
}

extension Name {
    /// The row's column `name`.
    package init(_ row: Row) { self.init(stored: row.text("name") ?? "") }
}
