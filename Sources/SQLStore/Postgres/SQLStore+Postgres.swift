#if Postgres
    import Engine
    import Basics
    import Model
    import EventLoop

    extension SQLStore {
        /// Makes this process one of the database's nodes.
        static func join(_ url: String, clock: any Clock, logger: Logger) async throws -> SQLStore {
            let worker = Worker(name: "store-lookout")
            let (writer, readers, lookout) = try await worker.run {
                let node = Int.random(in: 1 ... .max)
                let driver = PostgresDriver(url: url, node: node)
                let database = Database(driver)
                try driver.migrate(through: database)
                let coordinator = ClusterCoordinator(database, driver: driver, node: node)
                let (writer, lookout) = (
                    try Writer(database, coordinator: coordinator), Lookout(url: url, node: node)
                )
                _ = try writer.commit(isExclusive: true, coordinator.leaveGapsInIDs)
                _ = try lookout.next()
                return (
                    writer,
                    (0..<3).map { _ in
                        Reader(database: Database(PostgresDriver(url: url)), salt: writer.salt)
                    }, lookout
                )
            }
            let store = SQLStore(writer: writer, readers: readers, clock: clock, logger: logger)
            let watch = Task { [commits = store.commits] in
                while !Task.isCancelled {
                    do {
                        guard let changes = try await worker.run(lookout.next) else { continue }
                        for observer in commits.observers { observer(changes) }
                    } catch {
                        // An empty write lets `/readyz` know, however idle the gateway is.
                        try? await commits.write(isExclusive: false) { _ in }
                        await SystemClock().sleep(for: .milliseconds(500))
                    }
                }
                try? await worker.run { lookout.database.close() }
            }
            store.afterClosing = watch.cancel
            return store
        }
    }
#endif
