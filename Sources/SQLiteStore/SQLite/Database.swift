import CSQLite

struct SQLiteError: Error, CustomStringConvertible {
    let code: Int32
    /// SQLite's message, which never holds bound values.
    let description: String
}

/// One connection and its prepared statements. It belongs to one worker.
final class Database {
    /// The statistics take a process-wide lock on every allocation.
    private static let configureOnce: Int32 = shim_disable_memory_statistics()

    private var handle: OpaquePointer?
    private var statements: [Int: Statement] = [:]

    init(path: String, isReadOnly: Bool) throws(SQLiteError) {
        _ = Self.configureOnce
        let mode = isReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE
        // A failed open leaves a handle too, for its message; `deinit` closes either.
        guard sqlite3_open_v2(path, &handle, mode | SQLITE_OPEN_NOMUTEX, nil) == SQLITE_OK else {
            throw Self.error(of: handle)
        }
        sqlite3_busy_timeout(handle, 5000)
    }

    deinit { close() }

    /// Every later call fails.
    func close() {
        statements = [:]
        sqlite3_close_v2(handle.take())
    }

    var changedRows: Int { Int(sqlite3_changes(handle)) }

    /// Runs any number of statements, once.
    func execute(_ sql: String) throws(SQLiteError) {
        guard sqlite3_exec(handle, sql, nil, nil, nil) == SQLITE_OK else { throw Self.error(of: handle) }
    }

    /// The statement for a literal, prepared at its first use. The literal's address is the cheapest key there is.
    func sql(_ text: StaticString) throws(SQLiteError) -> Statement {
        let key = Int(bitPattern: text.utf8Start)
        if let statement = statements[key] { return statement }
        let statement = try prepare(text.description)
        statements[key] = statement
        return statement
    }

    /// For SQL put together from pieces of our own. Values are still bound, never spliced.
    func prepare(_ text: String) throws(SQLiteError) -> Statement { try Statement(text, borrowingConnection: handle) }

    /// Rolls back if `body` or the commit throws.
    func transaction<Value>(writing: Bool, _ body: () throws -> Value) throws -> Value {
        try sql(writing ? "BEGIN IMMEDIATE" : "BEGIN").run()
        do {
            let value = try body()
            try sql("COMMIT").run()
            return value
        } catch {
            try? sql("ROLLBACK").run()  // Fails only where SQLite has already rolled back by itself.
            throw error
        }
    }

    static func error(of handle: OpaquePointer?) -> SQLiteError {
        guard let handle else { return SQLiteError(code: SQLITE_MISUSE, description: "the database is closed") }
        return SQLiteError(code: sqlite3_errcode(handle), description: String(cString: sqlite3_errmsg(handle)))
    }
}
