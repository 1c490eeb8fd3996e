import Basics
import CSQLite

/// A prepared statement. Values are bound in order by chaining `bind`, and running it makes it ready for new ones.
final class Statement {
    private let handle: OpaquePointer
    private var bound: Int32 = 0
    private var hasBindFailed: Bool = false

    init(_ sql: String, borrowingConnection connection: OpaquePointer?) throws(SQLiteError) {
        var prepared: OpaquePointer?
        guard connection != nil,
            sqlite3_prepare_v3(connection, sql, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &prepared, nil) == SQLITE_OK,
            let prepared
        else { throw Database.error(of: connection) }
        handle = prepared
    }

    deinit { sqlite3_finalize(handle) }

    func bind(_ value: Int?) -> Statement {
        bind(value) { sqlite3_bind_int64(handle, bound, Int64($0)) }
    }

    func bind(_ text: String?) -> Statement {
        bind(text) { text in
            var text = text
            return text.withUTF8 { shim_bind_text(handle, bound, $0.baseAddress, Int32(clamping: $0.count)) }
        }
    }

    func bind(utf8 bytes: [UInt8]?) -> Statement {
        bind(bytes) { shim_bind_text(handle, bound, $0, Int32(clamping: $0.count)) }
    }

    func bind(blob bytes: [UInt8]?) -> Statement {
        bind(bytes) { shim_bind_blob(handle, bound, $0, Int32(clamping: $0.count)) }
    }

    func bind(_ time: Timestamp?) -> Statement { bind(time?.milliseconds) }

    func run() throws(SQLiteError) {
        defer { reset() }
        while try step() {}
    }

    func first<Value>(_ read: (inout Row) throws -> Value) throws -> Value? {
        defer { reset() }
        var row = Row(handle: handle)
        return try step() ? try read(&row) : nil
    }

    func all<Value>(_ read: (inout Row) throws -> Value) throws -> [Value] {
        var values: [Value] = []
        try scan { row in
            values.append(try read(&row))
            return true
        }
        return values
    }

    /// Visits rows for as long as `visit` returns true.
    func scan(_ visit: (inout Row) throws -> Bool) throws {
        defer { reset() }
        while try step() {
            var row = Row(handle: handle)
            guard try visit(&row) else { return }
        }
    }

    @inline(__always)
    private func bind<Value>(_ value: Value?, with call: (Value) -> Int32) -> Statement {
        bound += 1
        if (value.map(call) ?? sqlite3_bind_null(handle, bound)) != SQLITE_OK { hasBindFailed = true }
        return self
    }

    private func step() throws(SQLiteError) -> Bool {
        switch hasBindFailed ? SQLITE_ERROR : sqlite3_step(handle) {
        case SQLITE_ROW: return true
        case SQLITE_DONE: return false
        default: throw Database.error(of: sqlite3_db_handle(handle))
        }
    }

    private func reset() {
        sqlite3_reset(handle)
        (bound, hasBindFailed) = (0, false)
    }
}

/// The current row of a statement. Each call reads the next column.
struct Row {
    fileprivate let handle: OpaquePointer
    private var column: Int32 = -1

    fileprivate init(handle: OpaquePointer) { self.handle = handle }

    mutating func int() -> Int {
        column += 1
        return Int(sqlite3_column_int64(handle, column))
    }

    mutating func optionalInt() -> Int? { advance() ? Int(sqlite3_column_int64(handle, column)) : nil }
    mutating func time() -> Timestamp { Timestamp(milliseconds: int()) }
    mutating func optionalTime() -> Timestamp? { optionalInt().map(Timestamp.init(milliseconds:)) }
    mutating func text() -> String? { advance() ? String(decoding: buffer, as: UTF8.self) : nil }
    mutating func bytes() -> [UInt8]? { advance() ? Array(buffer) : nil }

    /// Returns whether the next column has a value.
    private mutating func advance() -> Bool {
        column += 1
        return sqlite3_column_type(handle, column) != SQLITE_NULL
    }

    /// SQLite's, and good until the next step.
    private var buffer: UnsafeRawBufferPointer {
        let start = sqlite3_column_blob(handle, column)
        return UnsafeRawBufferPointer(start: start, count: start == nil ? 0 : Int(sqlite3_column_bytes(handle, column)))
    }
}
