#if Postgres
    import Basics

    /// Keeps the round trips of a transaction few, however many statements it has: writes are not waited for, plain
    /// inserts are gathered into arrays, and anticipated queries are answered together. It connects again by itself.
    final class PostgresDriver: Driver {
        /// Our queries are written for their indexes, while the statistics of a queue are always out of date. A commit
        /// must be on disk whatever the server's default, and a frozen node must not keep its locks.
        private static let sessionSettings: String = """
            SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
            SET enable_mergejoin = off; SET enable_sort = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
            SET idle_in_transaction_session_timeout = '5s'; SET tcp_keepalives_idle = 10; SET tcp_user_timeout = 10000;
            SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
            """

        private struct Anticipated: Hashable {
            let sql: String
            let values: [PostgresValue]
        }

        private let url: String
        private let node: Int?
        private var connection: Pipeline?
        private var isClosed: Bool = false
        private var gathered: [PostgresStatement] = []
        private var answers: [Anticipated: PostgresResult] = [:]
        private var anticipatedTables: Set<Substring> = []
        /// The texts of the rows inserted since. An anticipated query for one of them is out of date.
        private var inserted: Set<PostgresValue> = []
        private var lastChange: PostgresResult?
        /// Set when the connection broke during a commit, which may or may not have happened.
        var isLastCommitInDoubt: Bool = false

        /// The writer of a `node` goes by its name, so that the others can end its transaction if it freezes.
        init(url: String, node: Int? = nil) {
            self.url = url
            self.node = node
        }

        /// It connects only between transactions.
        func pipeline() throws(DatabaseError) -> Pipeline {
            if let connection { return connection }
            guard !isClosed else { throw DatabaseError(description: "the database is closed") }
            let fresh = try Pipeline(url: url)
            try fresh.execute(
                Self.sessionSettings + (node.map { "; SET application_name = 'martlet node \($0)'" } ?? ""))
            connection = fresh
            return fresh
        }

        func close() { (connection, isClosed, gathered) = (nil, true, []) }

        func prepare(_ sql: String) -> any Prepared { PostgresStatement(sql, driver: self) }

        func execute(_ sql: String) throws(DatabaseError) {
            try sendGathered { _ in true }
            try pipeline().execute(sql)
        }

        func changedRows() throws(DatabaseError) -> Int {
            try pipeline().finish()
            return lastChange?.changedRows ?? 0
        }

        /// A connection that died while it was idle shows only now, and is worth one more try.
        func begin(writing: Bool) throws(DatabaseError) {
            let wasConnected = connection != nil
            do {
                try pipeline().send(
                    writing ? "BEGIN ISOLATION LEVEL READ COMMITTED" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                )
                try pipeline().finish()
            } catch {
                throw DatabaseError(description: error.description, isTransient: wasConnected)
            }
        }

        func commit() throws(DatabaseError) {
            defer { forgetAnswers() }  // Last, since some may still be on their way.
            try sendGathered { _ in true }
            let pipeline = try pipeline()
            do {
                try pipeline.send("COMMIT", isOnce: true)
                try pipeline.finish()
            } catch {
                if pipeline.isBroken { isLastCommitInDoubt = true }
                throw error
            }
        }

        func rollBack() {
            for statement in exchange(&gathered, with: []) { _ = statement.takeRows() }
            defer { forgetAnswers() }
            if connection?.isBroken == false { try? connection?.finish() }
            if connection?.isBroken != false || (try? connection?.execute("ROLLBACK")) == nil { connection = nil }
        }

        // MARK: For statements

        func gather(_ statement: PostgresStatement, values: [PostgresValue], isFirst: Bool) {
            if isFirst { gathered.append(statement) }
            guard !anticipatedTables.isDisjoint(with: statement.tables) else { return }
            inserted.formUnion(values.filter { $0.type != PostgresValue.Kind.integer.rawValue })
        }

        func run(_ statement: PostgresStatement, values: [PostgresValue]) throws(DatabaseError) {
            try sendGathered { !$0.tables.isDisjoint(with: statement.tables) }
            if !statement.sql.hasPrefix("SELECT"), !anticipatedTables.isDisjoint(with: statement.tables) {
                try pipeline().finish()
                forgetAnswers()
            }
            try pipeline().send(statement.sql, values) { [weak self] in self?.lastChange = $0 }
        }

        func anticipate(_ statement: PostgresStatement, values: [PostgresValue]) throws(DatabaseError) {
            try sendGathered { !$0.tables.isDisjoint(with: statement.tables) }
            anticipatedTables.formUnion(statement.tables)
            try pipeline().send(statement.sql, values) { [weak self] in
                self?.answers[Anticipated(sql: statement.sql, values: values)] = $0
            }
        }

        func query(_ sql: String, on tables: Set<Substring>, values: [PostgresValue], isOnce: Bool = false)
            throws(DatabaseError) -> PostgresResult?
        {
            let pipeline = try pipeline()
            if !anticipatedTables.isDisjoint(with: tables), !values.contains(where: inserted.contains) {
                let key = Anticipated(sql: sql, values: values)
                if answers[key] == nil { try pipeline.finish() }
                if let answer = answers[key] { return answer }
            }
            try sendGathered { !$0.tables.isDisjoint(with: tables) }
            var answer: PostgresResult?
            try pipeline.send(sql, values, isOnce: isOnce) { answer = $0 }
            try pipeline.finish()
            return answer
        }

        func sendGathered(where isNeeded: (PostgresStatement) -> Bool) throws(DatabaseError) {
            while let index = gathered.firstIndex(where: isNeeded) {
                let statement = gathered.remove(at: index)
                try pipeline().send(statement.sql, statement.takeRows())
            }
        }

        private func forgetAnswers() { (answers, anticipatedTables, inserted) = ([:], [], []) }
    }
#endif
