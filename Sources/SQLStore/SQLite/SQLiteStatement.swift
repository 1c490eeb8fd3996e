import CSQLite

/// Sole owner of one of SQLite's prepared statements.
final class SQLiteStatement: Prepared {
    private let handle: OpaquePointer
    private let gathering: Gathering?
    private var hasBindFailed: Bool = false
    private var isRunning: Bool = false

    /// Whatever `gathering` holds for this statement's tables is written before each run.
    init(_ sql: String, on connection: OpaquePointer?, after gathering: Gathering? = nil) throws(DatabaseError) {
        var prepared: OpaquePointer?
        guard connection != nil,
            sqlite3_prepare_v3(connection, sql, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &prepared, nil) == SQLITE_OK,
            let prepared
        else { throw DatabaseError(of: connection) }
        handle = prepared
        self.gathering = gathering
    }

    deinit { sqlite3_finalize(handle) }

    func bind(_ value: Int?, at index: Int32) {
        check(value.map { sqlite3_bind_int64(handle, index, Int64($0)) }, at: index)
    }

    func bind(text: UnsafeBufferPointer<UInt8>?, at index: Int32) {
        check(text.map { shim_bind_text(handle, index, $0.baseAddress, Int32(clamping: $0.count)) }, at: index)
    }

    func bind(blob: UnsafeBufferPointer<UInt8>?, at index: Int32) {
        check(blob.map { shim_bind_blob(handle, index, $0.baseAddress, Int32(clamping: $0.count)) }, at: index)
    }

    func run() throws(DatabaseError) { while try step(mayStopEarly: false) {} }
    func anticipate() {}

    func step(mayStopEarly: Bool) throws(DatabaseError) -> Bool {
        if !exchange(&isRunning, with: true) { try gathering?.write() }
        switch hasBindFailed ? SQLITE_ERROR : sqlite3_step(handle) {
        case SQLITE_ROW: return true
        case SQLITE_DONE: return false
        default: throw DatabaseError(of: sqlite3_db_handle(handle))
        }
    }

    /// The values stay bound.
    func reset() {
        sqlite3_reset(handle)
        (hasBindFailed, isRunning) = (false, false)
    }

    // A column's value may be read like any other, because the connection has no mutex.

    func int(at column: Int32) -> Int? {
        let value = sqlite3_column_value(handle, column)
        return sqlite3_value_type(value) == SQLITE_NULL ? nil : Int(sqlite3_value_int64(value))
    }

    func bytes(at column: Int32) -> UnsafeRawBufferPointer? {
        let value = sqlite3_column_value(handle, column)
        guard sqlite3_value_type(value) != SQLITE_NULL else { return nil }
        let start = sqlite3_value_blob(value)
        return UnsafeRawBufferPointer(start: start, count: start == nil ? 0 : Int(sqlite3_value_bytes(value)))
    }

    /// Nil says that there was no value to bind.
    private func check(_ result: Int32?, at index: Int32) {
        if result ?? sqlite3_bind_null(handle, index) != SQLITE_OK { hasBindFailed = true }
    }
}
