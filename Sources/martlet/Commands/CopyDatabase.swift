import Basics
import Engine
import EventLoop
import Model
import PostgresStorage
import SQLiteStorage

extension Command {
    static let copyDatabase: Command = Command(
        name: "copy-database", summary: "Move a SQLite database into an empty PostgreSQL one, queue and log included",
        details: "Stop the gateway first. Either all of it arrives, with the counts of both sides compared, or none.",
        options: [
            Option("from", "FILE", help: "The SQLite file"),
            Option("to", "URL", help: "postgres://…; PGPASSWORD can hold the password"),
        ]
    ) { arguments in
        guard case .sqlite(let path) = arguments["from"].map(StoreLocation.init),
            case .postgres(let url) = arguments["to"].map(StoreLocation.init)
        else {
            throw UsageError("give --from FILE and --to postgres://….")
        }
        do {
            try await Worker(name: "copy").run { try copy(path, to: url) }
        } catch {
            throw Failure("cannot copy \(path): \(error)")
        }
        Terminal.say("The counts agree. Set `database` to the URL, and never start a gateway on the file again.")
    }
}

private func copy(_ path: String, to url: String) throws {
    #if Postgres
        guard Files.exists(path) else { throw StoreUnavailable("there is no such file") }
        let source: SQLiteExport = try SQLiteExport(path: path)
        try PostgresImport.run(url: url) { target in
            try target.makeRoomInLog(upTo: try source.lastID(.delivery))
            for table in try source.tables() {
                let expected: Int = try source.read(table) { try target.add($1, to: $0) }
                let found: Int = try target.count(table)
                guard expected == found else {
                    throw StoreUnavailable("\(table) has \(expected) rows, but its copy \(found). Nothing was kept.")
                }
                Terminal.say("\(table): \(found) rows")
            }
            try target.add(abandoned: try source.claims())
            try target.setCounters(salt: source.salt, lastID: source.lastID)
        }
    #else
        throw StoreUnavailable.withoutPostgres
    #endif
}
