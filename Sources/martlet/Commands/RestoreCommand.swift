import Basics
import Configuration
import Engine
import EventLoop
import Model
import SQLiteStorage

extension Command {
    static let restore: Command = Command(
        name: "restore", summary: "Put a backup in place of a SQLite database, keeping every opt-out since",
        details: """
            Stop the gateway first. Opt-outs, sign-outs and erasures made since the backup are carried over from the \
            database that it replaces, if that can be read. Every app is left paused.
            """,
        operands: ["BACKUP"], options: [.config]
    ) { arguments in
        guard let database = try Settings.database(inFile: arguments.configurationPath).path else {
            throw UsageError("the database is PostgreSQL. Use pg_restore.")
        }
        do { try await putInPlace(arguments.operand, of: database) } catch {
            throw Failure("cannot restore \(arguments.operand) to \(database): \(error)")
        }
    }
}

@Loop
private func putInPlace(_ backupPath: String, of database: String) async throws {
    let worker = Worker(name: "restore-files")
    let restore: Restore = try await worker.run { try Restore(of: database) }
    let backup: Restore.Copy = try await worker.run { try restore.openBackup(backupPath) }
    let engine = Engine(storage: backup.storage, clock: SystemClock(), logger: Logger(level: .warning, format: .text))

    var loss: String?
    var carried: CarriedOver?
    do {
        let newer: any StorageScan = try await worker.run(restore.openReplaced)
        defer { newer.close() }
        carried = try await engine.carryOver(from: newer, to: backup.scan)
        if newer.salt != backup.scan.salt { loss = "The database that it replaces did not come from this backup" }
    } catch let error as StorageError {
        // The engine has another error for a failure to write, which must stop the restore.
        loss = "The database that it replaces cannot be read (\(error))"
    }
    let apps: [String] = try await worker.run { try backup.scan.apps().keys.sorted() }
    try await engine.configure(apps.map { AppProfile(name: $0, environments: [:], maxQueued: 0) })
    for app in apps { try await engine.setPaused(true, app: app, by: .process) }
    try await worker.run { backup.scan.close() }
    await engine.close()
    try await worker.run { [isWhole = loss == nil] in try restore.finish(copyingHistory: isWhole) }

    Terminal.say("Restored \(backupPath) to \(database).")
    if let carried {
        Terminal.say(
            "Carried over: opt-outs \(carried.optOuts), sign-outs \(carried.signOuts), erasures \(carried.erasures).")
    }
    if let loss {
        let since: String = backup.lastChange.map { "after the backup's last change, at \($0)," } ?? "since the backup"
        Terminal.say("\(loss). Opt-outs, sign-outs and erasures made \(since) are lost. Repeat those that you know of.")
    }
    if let kept = restore.keptPath {
        Terminal.say("The replaced database is now \(kept). It holds personal data, so delete it once all is well.")
    }
    Terminal.say(
        "Every app is paused. Start the gateway, cancel what has already gone out, and run `martlet resume --all` for each."
    )
}
