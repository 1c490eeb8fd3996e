#if Postgres
    import Engine
    import SQLSupport

    extension PostgresStorage {
        /// Reads every page of every table. Checking the indexes takes an extension, and is left to the server's own tools.
        package static func inspect(url: String) throws -> Inspection {
            let server = Server(url: url)
            try server.checkFitness()
            let connection = Connection(
                to: server, settings: "SET enable_seqscan = on; SET enable_indexonlyscan = off", patience: .hours(24))
            let sql: String = """
                SELECT CAST(CAST(oid AS regclass) AS text) AS name FROM pg_class
                WHERE relnamespace = to_regnamespace(quote_ident(current_schema())) AND relkind = 'r' AND has_table_privilege(oid, 'SELECT')
                """
            let tables: [String] = try connection.all(sql) { $0.text("name") ?? "" }
            guard tables.contains("martlet_format") else { return Inspection(faults: [], migration: nil) }
            var faults: [String] = []
            for table in tables {
                do { try connection.pipeline().execute("SELECT count(*) FROM \(table)") } catch let error
                    as StorageError
                    where error.kind == .damaged
                {
                    faults.append("\(table): \(error)")
                }
            }
            return Inspection(faults: faults, migration: try connection.migrationNeed(from: connection.format()))
        }
    }
#endif
