import Engine
import Model

/// Brings a database to today's schema. `PRAGMA user_version` counts the migrations that it has had.
struct Migrations {
    /// "Mrtl", in the header of every database of ours.
    private static let applicationID: Int = 0x4D72_746C

    var scripts: [String] = embeddedFiles.filter { !$0.name.hasSuffix(".pg.sql") }.map(\.text)

    /// Only reads, so that a file that is refused is left as it was.
    func checkCanOpen(_ database: Database) throws {
        let owner = try database.sql("PRAGMA application_id").first { $0.int() }
        let isEmpty = try database.sql("SELECT 1 FROM sqlite_schema").first { $0.int() } == nil
        guard owner == Self.applicationID || owner == 0 && isEmpty else {
            throw StoreUnavailable("it is another program's database. Name a new file, and Martlet will create it.")
        }
        let version = try version(of: database)
        guard (0...scripts.count).contains(version) else {
            throw StoreUnavailable.newerFormat(version, known: scripts.count)
        }
    }

    /// Each script commits together with its number.
    func apply(to database: Database) throws {
        for (index, script) in scripts.enumerated().dropFirst(try version(of: database)) {
            try database.transaction(writing: true) {
                try database.execute(script)
                try database.execute(
                    "PRAGMA application_id = \(Self.applicationID); PRAGMA user_version = \(index + 1)")
            }
        }
    }

    private func version(of database: Database) throws -> Int {
        try database.sql("PRAGMA user_version").first { $0.int() } ?? 0
    }
}

extension StoreUnavailable {
    static func newerFormat(_ version: Int, known: Int) -> StoreUnavailable {
        StoreUnavailable(
            "a newer Martlet wrote it (format \(version); this one knows up to \(known)). Upgrade, or restore a backup."
        )
    }
}
