import Basics
import Configuration
import EventLoop
import SQLiteStorage

extension Command {
    static let backup: Command = Command(
        name: "backup", summary: "Make a consistent copy of a SQLite database, while its gateway runs",
        details: "`martlet restore` puts such a copy back.",
        operands: ["TARGET"], options: [.config]
    ) { arguments in
        guard let source = try Settings.database(inFile: arguments.configurationPath).path else {
            throw UsageError("the database is PostgreSQL. Use pg_dump.")
        }
        let backup = Backup(of: source, to: arguments.operand)
        let display = Task {
            var progress = Progress("Copied", total: Files.size(of: source))
            while (try? await Task.sleep(for: .milliseconds(250))) != nil {
                progress.show(Files.size(of: backup.partialPath) ?? 0)
            }
        }
        defer { display.cancel() }
        do {
            defer { Terminal.showProgress("") }
            try await Worker(name: "backup").run(backup.run)
        } catch {
            throw Failure("cannot back up \(source): \(error)")
        }
        Terminal.say("Copied \(source) to \(arguments.operand).")
    }
}
