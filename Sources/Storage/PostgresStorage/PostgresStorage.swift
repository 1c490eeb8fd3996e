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
        let writingConnections: [PostgresTransaction]
        private let readingConnections: [PostgresReader]
        private let server: Server
        private let partitions: LogPartitions
        private let vacuumedUpTo: Atomic<Int> = Atomic(0)
        private let lease: Lease = Lease()
        private let keeper: LeaseKeeper
        private let isClosed: Atomic<Bool> = Atomic(false)
        private let keeperThread: Worker = Worker(name: "lease-keeper")

        /// Makes this process one of the database's nodes. It blocks. The error continues "cannot open the database:".
        package init(url: String) throws {
            server = Server(url: url)
            try server.checkFitness()
            let writer: PostgresTransaction = PostgresTransaction(to: server, lease: lease)
            try writer.exclusively(writer.migrate)
            try writer.leaveGapsInIDs()
            server.meet(startedAt: writer.serverStart) {}
            guard let salt = try writer.all("SELECT salt FROM counters", [], { $0.int("salt") }).first else {
                throw StorageError.damaged("no counters")
            }
            self.salt = salt
            writingConnections = [writer, PostgresTransaction(to: server, lease: lease)]
            readingConnections = (0..<Self.readerCount).map { [server] _ in PostgresReader(to: server) }
            partitions = LogPartitions(on: server)
            keeper = LeaseKeeper(to: server, lease: lease)
            _ = try keeper.next()
        }

        package var writers: [any Transaction] { writingConnections }
        package var readers: [any Reader] { readingConnections }
        package var isResponsive: Bool { lease.isFresh }
        package var isLeader: Bool { lease.isLeader }

        /// While the oldest snapshot is the one that stood the last time, as during a backup, it could free nothing.
        /// Shrinking a table needs a moment when nobody uses it, so that is left to the server's own vacuum.
        package func vacuum() throws {
            let pipeline: Pipeline = try Connection(to: server, patience: .hours(1)).pipeline()
            let horizon: Int = try pipeline.number(
                """
                (SELECT min(CAST(CAST(backend_xmin AS text) AS bigint)) FROM pg_stat_activity
                WHERE datname = current_database() AND backend_type = 'client backend')
                """)
            guard vacuumedUpTo.exchange(horizon, ordering: .relaxed) != horizon else { return }
            try pipeline.execute(
                "VACUUM (SKIP_LOCKED, TRUNCATE false) claims, queue, queue_depths, fan_out_parts, notification_deltas")
        }

        package func logPartitions(before cutoff: Timestamp) throws -> [LogPartition] {
            try partitions.list(before: cutoff)
        }
        package func drop(_ partition: LogPartition) throws -> Bool { try partitions.drop(partition) }

        package func listen(_ listener: @escaping @Sendable (Changes) -> Void) {
            Task { [self] in
                while !isClosed.load(ordering: .relaxed) {
                    do {
                        if let changes = try await keeperThread.run(keeper.next) { listener(changes) }
                    } catch {
                        // A survey uses a writer, and so lets the log know, however idle the gateway is.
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
            // Otherwise the lease runs out.
            if let writer = writingConnections.first(where: \.isConnected) { try? lease.end(through: writer) }
            for writer in writingConnections { writer.close() }
        }
    }
#endif
