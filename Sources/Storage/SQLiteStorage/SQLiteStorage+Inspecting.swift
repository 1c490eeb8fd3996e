import Engine
import SQLSupport

extension SQLiteStorage {
    /// Reads every page, and compares each table with its indexes. It blocks.
    package static func inspect(path: String) throws -> Inspection {
        let database = try Connection(path: path, isReadOnly: true)
        var faults: [String] = []
        do {
            try Migrations().checkCanOpen(database)
            _ = try database.all("PRAGMA integrity_check(20)") { row in
                faults += (row.text("integrity_check") ?? "").split(separator: "\n").map(String.init)
            }
        } catch let error as StorageError where error.kind == .damaged {
            faults.append(error.description)
        }
        faults.removeAll { $0 == "ok" || $0.hasPrefix("***") }
        return Inspection(faults: faults, migration: faults.isEmpty ? try Migrations().need(of: database) : nil)
    }
}
