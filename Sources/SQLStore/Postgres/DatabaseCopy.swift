import Basics
import Engine
import Model

/// Moves a SQLite database into an empty PostgreSQL one, whole and in one transaction. It blocks.
package struct DatabaseCopy: Sendable {
    private let path: String
    private let url: String

    package init(from path: String, to url: String) {
        self.path = path
        self.url = url
    }

    /// `copied` hears of each table once its rows have been counted on both sides.
    package func run(copied: (_ table: String, _ rows: Int) -> Void) throws {
        #if Postgres
            guard Files.exists(path) else { throw StoreUnavailable("there is no such file") }
            let file = try DatabaseFile(claiming: path)
            defer { file.release() }
            let source = try Writer(path: file.path, migrations: Migrations()).database
            defer { source.close() }
            let driver = PostgresDriver(url: url)
            let target = Database(driver)
            try driver.migrate(through: target)
            try driver.pipeline().patience = .hours(1)
            try target.transaction(writing: true) {
                try target.execute(
                    "SET LOCAL enable_seqscan = on; SET LOCAL idle_in_transaction_session_timeout = 0; LOCK TABLE apps")
                guard try count("apps", in: target) == 0 else {
                    throw StoreUnavailable("a gateway has already used the target. Create a new database for it.")
                }
                let tables = try source.sql(
                    """
                    SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('counters', 'write_probe')
                    AND name NOT LIKE 'sqlite%'
                    """
                ).all { $0.text() ?? "" }
                for table in tables { copied(table, try copy(table, from: source, to: target)) }
                try copyCounters(from: source, to: target)
            }
        #else
            throw StoreUnavailable.withoutPostgres
        #endif
    }

    #if Postgres
        private func copy(_ table: String, from source: Database, to target: Database) throws -> Int {
            let columns = try source.sql("SELECT name, type FROM pragma_table_info(?)").bind(table).all {
                (name: $0.text() ?? "", type: $0.text())
            }
            let names = columns.map(\.name).joined(separator: ", ")
            let insert = try target.prepare(
                "INSERT INTO \(table) (\(names)) VALUES (\(columns.map { _ in "?" }.joined(separator: ", ")))")
            try source.prepare("SELECT \(names) FROM \(table)").scan { row in
                for column in columns {
                    _ =
                        column.type == "INTEGER"
                        ? insert.bind(row.optionalInt())
                        : column.type == "TEXT" ? insert.bind(utf8: row.bytes()) : insert.bind(blob: row.bytes())
                }
                try insert.run()
                return true
            }
            let (expected, found) = (try count(table, in: source), try count(table, in: target))
            guard expected == found else {
                throw StoreUnavailable("\(table) has \(expected) rows, but its copy \(found). Nothing was kept.")
            }
            return found
        }

        private func copyCounters(from source: Database, to target: Database) throws {
            for kind in IDKind.allCases {
                let last = try source.prepare("SELECT \(kind) FROM counters").first { $0.int() } ?? 0
                try target.sql("SELECT setval(CAST(? AS regclass), ?)").bind("\(kind)_ids").bind(max(1, last)).run()
            }
            try target.sql("UPDATE counters SET salt = ?").bind(
                try source.sql("SELECT salt FROM counters").first { $0.int() }
            ).run()
            try target.execute(
                """
                SELECT setval(pg_get_serial_sequence('apps', 'id'), max(id)) FROM apps;
                SELECT setval(pg_get_serial_sequence('channels', 'number'), max(number)) FROM channels;
                UPDATE apps SET queued = (SELECT count(*) FROM queue WHERE lane >> 12 = apps.id)
                """)
        }

        private func count(_ table: String, in database: Database) throws -> Int {
            try database.prepare("SELECT count(*) FROM \(table)").first { $0.int() } ?? 0
        }
    #endif
}
