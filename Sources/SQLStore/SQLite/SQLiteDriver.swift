import CSQLite

/// One connection to a SQLite file. Plain inserts are gathered, so they must be made inside a transaction.
final class SQLiteDriver: Driver {
    /// The statistics take a process-wide lock on every allocation.
    private static let configureOnce: Int32 = shim_disable_memory_statistics()

    private let isReadOnly: Bool
    private var handle: OpaquePointer?
    private var tables: [Substring: Gathering.Table] = [:]

    init(path: String, isReadOnly: Bool) throws(DatabaseError) {
        _ = Self.configureOnce
        self.isReadOnly = isReadOnly
        let mode = isReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE
        // A failed open leaves a handle too, for its message; `deinit` closes either.
        guard sqlite3_open_v2(path, &handle, mode | SQLITE_OPEN_NOMUTEX, nil) == SQLITE_OK else {
            throw DatabaseError(of: handle)
        }
        sqlite3_busy_timeout(handle, 5000)
    }

    deinit { close() }

    func close() {
        gathered.discard()
        sqlite3_close_v2(handle.take())
    }

    func changedRows() -> Int { Int(sqlite3_changes(handle)) }
    func begin(writing: Bool) throws(DatabaseError) { try execute(writing ? "BEGIN IMMEDIATE" : "BEGIN") }
    func commit() throws(DatabaseError) { try execute("COMMIT") }

    func rollBack() {
        gathered.discard()
        try? execute("ROLLBACK")  // It fails only where SQLite has already rolled back by itself.
    }

    func execute(_ sql: String) throws(DatabaseError) {
        try gathered.write()
        guard handle != nil, sqlite3_exec(handle, sql, nil, nil, nil) == SQLITE_OK else {
            throw DatabaseError(of: handle)
        }
    }

    func prepare(_ sql: String) throws(DatabaseError) -> any Prepared {
        guard !isReadOnly else { return try SQLiteStatement(sql, on: handle) }
        let outline = Outline(sql)
        for name in outline.tables where tables[name] == nil { tables[name] = Gathering.Table() }
        let gathering = Gathering(tables: outline.tables.compactMap { tables[$0] })
        guard let insert = outline.plainInsert else { return try SQLiteStatement(sql, on: handle, after: gathering) }
        return try GatheredInsert(insert, on: handle, among: gathering)
    }

    private var gathered: Gathering { Gathering(tables: Array(tables.values)) }
}

extension DatabaseError {
    init(of connection: OpaquePointer?) {
        self.init(description: connection.map { String(cString: sqlite3_errmsg($0)) } ?? "the database is closed")
    }
}

extension Database {
    convenience init(path: String, isReadOnly: Bool) throws(DatabaseError) {
        self.init(try SQLiteDriver(path: path, isReadOnly: isReadOnly))
    }
}
