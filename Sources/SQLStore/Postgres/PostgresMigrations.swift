#if Postgres
    import Engine
    import Basics
    import Model

    extension PostgresDriver {
        /// Brings the database to today's schema. Nodes that start together take turns, and all but the first find
        /// nothing to do.
        func migrate(through database: Database) throws {
            let scripts = embeddedFiles.filter { $0.name.hasSuffix(".pg.sql") }.map(\.text)
            let patience = try exchange(&pipeline().patience, with: .hours(1))
            defer { try? pipeline().patience = patience }
            try database.transaction(writing: true) {
                try database.lockOutOtherNodes()
                try database.execute("CREATE TABLE IF NOT EXISTS martlet_format (version BIGINT PRIMARY KEY)")
                let version = try database.sql("SELECT max(version) FROM martlet_format").first { $0.int() } ?? 0
                guard version <= scripts.count else {
                    throw StoreUnavailable.newerFormat(version, known: scripts.count)
                }
                for (index, script) in scripts.enumerated().dropFirst(version) {
                    try database.execute(script + "; INSERT INTO martlet_format VALUES (\(index + 1))")
                }
            }
        }
    }
#endif
