import Basics
import Engine
import EventLoop
import Model

extension SQLStore {
    /// Creates the file, or migrates it. The error continues "cannot open the database:".
    package convenience init(path: String, clock: any Clock, logger: Logger) async throws(StoreUnavailable) {
        let file = try DatabaseFile(claiming: path)
        do {
            let (writer, readers) = try await Worker(name: "store-opener").run {
                let writer = try Writer(path: file.path, migrations: Migrations())
                let readers = try (0..<3).map { _ in
                    let database = try Database(path: file.path, isReadOnly: true)
                    try database.execute("PRAGMA cache_size = -2048; PRAGMA temp_store = MEMORY")
                    return Reader(database: database, salt: writer.salt)
                }
                return (writer, readers)
            }
            self.init(writer: writer, readers: readers, clock: clock, logger: logger)
            afterClosing = file.release
        } catch {
            file.release()
            throw StoreUnavailable("\(error)")
        }
    }
}

extension Writer {
    convenience init(path: String, migrations: Migrations) throws {
        let database = try Database(path: path, isReadOnly: false)
        try migrations.checkCanOpen(database)
        guard try database.sql("PRAGMA journal_mode = WAL").first({ $0.text() }) == "wal" else {
            throw StoreUnavailable("its file system cannot hold a write-ahead log. Put it on a local disk.")
        }
        // FULL is what makes a commit survive a power cut in WAL mode.
        try database.execute(
            """
            PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
            PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864
            """)
        try migrations.apply(to: database)
        try self.init(database, coordinator: try SoleCoordinator(database))
    }
}
