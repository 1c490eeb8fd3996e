#if Postgres
    import Engine
    import SQLSupport

    extension PostgresTransaction: ActivityWriting {
        /// A start that has no row yet has nothing to lock, so its key is locked instead.
        func lockActivityStarts(_ keys: [Int]) throws -> Deferred<[ActivityStart]> {
            try send(for: keys.sorted(), "SELECT pg_advisory_xact_lock(key) FROM unnest($1) AS key")
            return try query(for: keys, "SELECT * FROM activity_starts WHERE digest = ANY ($1)", [], ActivityStart.init)
        }

        func save(_ starts: [ActivityStart]) throws { try upsert(starts, into: ActivityRows.starts, key: "digest") }
    }
#endif
