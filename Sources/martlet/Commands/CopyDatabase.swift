import Basics
import EventLoop
import Model
import SQLStore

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
            try await Worker(name: "copy").run {
                try DatabaseCopy(from: path, to: url).run { Terminal.say("\($0): \($1) rows") }
            }
        } catch {
            throw Failure("cannot copy \(path): \(error)")
        }
        Terminal.say("The counts agree. Set `database` to the URL, and never start a gateway on the file again.")
    }
}
