import CSQLite

final class SQLiteDriver: Driver {
    /// The statistics take a process-wide lock on every allocation.
    private static let configureOnce: Int32 = shim_disable_memory_statistics()

    private var handle: OpaquePointer?

    init(path: String, isReadOnly: Bool) throws(DatabaseError) {
        _ = Self.configureOnce
        let mode = isReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE
        // A failed open leaves a handle too, for its message; `deinit` closes either.
        guard sqlite3_open_v2(path, &handle, mode | SQLITE_OPEN_NOMUTEX, nil) == SQLITE_OK else {
            throw DatabaseError(of: handle)
        }
        sqlite3_busy_timeout(handle, 5000)
    }

    deinit { close() }

    func close() { sqlite3_close_v2(handle.take()) }
    func changedRows() -> Int { Int(sqlite3_changes(handle)) }
    func begin(writing: Bool) throws(DatabaseError) { try execute(writing ? "BEGIN IMMEDIATE" : "BEGIN") }
    func commit() throws(DatabaseError) { try execute("COMMIT") }
    /// It fails only where SQLite has already rolled back by itself.
    func rollBack() { try? execute("ROLLBACK") }

    func execute(_ sql: String) throws(DatabaseError) {
        guard handle != nil, sqlite3_exec(handle, sql, nil, nil, nil) == SQLITE_OK else {
            throw DatabaseError(of: handle)
        }
    }

    func prepare(_ sql: String) throws(DatabaseError) -> any Prepared {
        var prepared: OpaquePointer?
        guard handle != nil,
            sqlite3_prepare_v3(handle, sql, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &prepared, nil) == SQLITE_OK,
            let prepared
        else { throw DatabaseError(of: handle) }
        return SQLiteStatement(owning: prepared)
    }
}

private final class SQLiteStatement: Prepared {
    private let handle: OpaquePointer
    private var hasBindFailed: Bool = false

    init(owning handle: OpaquePointer) { self.handle = handle }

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
        switch hasBindFailed ? SQLITE_ERROR : sqlite3_step(handle) {
        case SQLITE_ROW: return true
        case SQLITE_DONE: return false
        default: throw DatabaseError(of: sqlite3_db_handle(handle))
        }
    }

    func reset() {
        sqlite3_reset(handle)
        hasBindFailed = false
    }

    func int(at column: Int32) -> Int? {
        let value = sqlite3_column_int64(handle, column)
        return value == 0 && sqlite3_column_type(handle, column) == SQLITE_NULL ? nil : Int(value)
    }

    func bytes(at column: Int32) -> UnsafeRawBufferPointer? {
        guard sqlite3_column_type(handle, column) != SQLITE_NULL else { return nil }
        let start = sqlite3_column_blob(handle, column)
        return UnsafeRawBufferPointer(start: start, count: start == nil ? 0 : Int(sqlite3_column_bytes(handle, column)))
    }

    /// Nil says that there was no value to bind.
    private func check(_ result: Int32?, at index: Int32) {
        if result ?? sqlite3_bind_null(handle, index) != SQLITE_OK { hasBindFailed = true }
    }
}

extension DatabaseError {
    fileprivate init(of handle: OpaquePointer?) {
        self.init(description: handle.map { String(cString: sqlite3_errmsg($0)) } ?? "the database is closed")
    }
}

extension Database {
    convenience init(path: String, isReadOnly: Bool) throws(DatabaseError) {
        self.init(try SQLiteDriver(path: path, isReadOnly: isReadOnly))
    }
}
