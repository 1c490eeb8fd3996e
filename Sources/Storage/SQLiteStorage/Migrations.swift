import Basics
import Engine
import SQLSupport

/// Brings a database to today's schema. `PRAGMA user_version` counts the migrations that it has had.
struct Migrations {
    /// "Mrtl", in the header of every database of ours.
    private static let applicationID: Int = 0x4D72_746C

    var scripts: [String] = embeddedFiles.filter { !$0.name.hasSuffix(".pg.sql") }.map(\.text)

    /// Only reads, so that a file that is refused is left as it was.
    func checkCanOpen(_ database: Connection) throws {
        let owner: Int? = try database.first("PRAGMA application_id") { $0.int("application_id") }
        let isEmpty: Bool = try database.first("SELECT name FROM sqlite_schema") { $0.text("name") } == nil
        guard owner == Self.applicationID || owner == 0 && isEmpty else {
            throw StorageError(
                .unavailable, "it is another program's database. Name a new file, and Martlet will create it.")
        }
        let version: Int = try version(of: database)
        guard (0...scripts.count).contains(version) else {
            throw StorageError.newerFormat(version, known: scripts.count)
        }
    }

    /// Nil for a database that is new, or needs no migration.
    func need(of database: Connection) throws -> MigrationNeed? {
        let version: Int = try version(of: database)
        guard version > 0, version < scripts.count else { return nil }
        let sql: String = """
            SELECT sum((SELECT pgsize FROM dbstat WHERE dbstat.name = own.name AND aggregate = TRUE)) AS size
            FROM sqlite_schema AS own WHERE tbl_name = ?1
            """
        let sizes: [Int] = try database.rows(for: MigrationNeed.tables(from: version), sql) { $0.int("size") }
        return MigrationNeed(from: version, rewriting: sizes.reduce(0, +))
    }

    /// Each script commits together with its number. What SQLite sorts and journals meanwhile goes into `folder`, not into memory.
    func apply(to database: Connection, spillingInto folder: String? = nil) throws {
        func spill(into folder: String) throws {
            try database.execute("PRAGMA temp_store_directory = '\(folder.replacing("'", with: "''"))'")
        }
        guard let folder else { return try run(on: database) }
        try spill(into: folder)
        let result = Result { try run(on: database) }
        try spill(into: "")
        try result.get()
    }

    private func run(on database: Connection) throws {
        try database.defineDigestNumber()
        for (index, script) in scripts.enumerated().dropFirst(try version(of: database)) {
            try database.execute("BEGIN IMMEDIATE")
            do {
                try database.execute(script)
                if index + 1 == 3 { try database.finishFormat3() }
                try database.execute(
                    "PRAGMA application_id = \(Self.applicationID); PRAGMA user_version = \(index + 1); COMMIT")
            } catch {
                try? database.execute("ROLLBACK")  // It fails only where SQLite has already rolled back by itself.
                throw error
            }
        }
    }

    func version(of database: Connection) throws -> Int {
        try database.first("PRAGMA user_version") { $0.int("user_version") } ?? 0
    }
}

extension Connection: Migrating {
    func select<Value>(_ sql: String, _ decode: @escaping (Row) throws -> Value) throws -> [Value] {
        try Statement(sql, on: handle).all(decode)
    }
    func perform(_ sql: String) throws { try execute(sql) }
    func insert<Record>(_ records: [Record], in table: Table<Record>) throws {
        try BulkInsert(table, on: self)(records)
    }
}
