#if Postgres
    import Basics
    import Engine
    import EventLoop
    import SQLSupport
    import Synchronization

    /// A PostgreSQL database that several nodes share. It does all the coordinating between them.
    package final class PostgresStorage: Storage {
        private static let readerCount: Int = 3

        package let salt: Int
        let writingConnection: PostgresTransaction
        private let readingConnections: [PostgresReader]
        private let lease: Lease = Lease()
        private let keeper: LeaseKeeper
        private let isClosed: Atomic<Bool> = Atomic(false)
        private let keeperThread: Worker = Worker(name: "lease-keeper")

        /// Makes this process one of the database's nodes. It blocks. The error continues "cannot open the database:".
        package init(url: String) throws {
            let writer: PostgresTransaction = PostgresTransaction(url: url, lease: lease)
            try writer.exclusively {
                try writer.migrate()
                try writer.leaveGapsInIDs()
            }
            guard let salt = try writer.all("SELECT salt FROM counters", [], { $0.int("salt") }).first else {
                throw StorageError.damaged("no counters")
            }
            self.salt = salt
            writingConnection = writer
            readingConnections = (0..<Self.readerCount).map { _ in PostgresReader(url: url) }
            keeper = LeaseKeeper(url: url, lease: lease)
            _ = try keeper.next()
        }

        package var writer: any Transaction { writingConnection }
        package var readers: [any Reader] { readingConnections }

        package func listen(_ listener: @escaping @Sendable (Changes) -> Void) {
            Task { [self] in
                while !isClosed.load(ordering: .relaxed) {
                    do {
                        if let changes = try await keeperThread.run(keeper.next) { listener(changes) }
                    } catch {
                        // A survey writes, and so lets `/readyz` and the log know, however idle the gateway is.
                        var changes: Changes = Changes()
                        changes.needsSurvey = true
                        listener(changes)
                        await SystemClock().sleep(for: .milliseconds(500))
                    }
                }
                // A last beat may have made a new lease. If it cannot be ended, it runs out.
                try? await keeperThread.run { [lease, keeper] in
                    defer { keeper.connection.close() }
                    if keeper.connection.isConnected { try lease.end(through: keeper.connection) }
                }
            }
        }

        package func close() {
            isClosed.store(true, ordering: .relaxed)
            for reader in readingConnections { reader.close() }
            if writingConnection.isConnected { try? lease.end(through: writingConnection) }  // Otherwise it runs out.
            writingConnection.close()
        }
    }
#endif
