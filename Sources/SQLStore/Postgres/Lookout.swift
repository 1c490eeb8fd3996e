#if Postgres
    import Engine
    import Basics
    import Model

    /// A node's connection for keeping in touch. It hears the others' bulletins, renews the node's lease, frees the
    /// claims of nodes that have not, and looks for work in case a bulletin was missed. It belongs to one worker.
    final class Lookout: @unchecked Sendable {
        private static let beat: TimeSpan = .seconds(2)

        let database: Database
        private let driver: PostgresDriver
        private let node: Int
        private var lastBeat: Timestamp = .distantPast

        init(url: String, node: Int) {
            driver = PostgresDriver(url: url)
            database = Database(driver)
            self.node = node
        }

        /// Waits a moment for news. Nil when there is none.
        func next() throws -> Changes? {
            if !(.zero..<Self.beat).contains(Timestamp.now() - lastBeat) {
                try database.transaction(writing: true, renewLease)
                try database.transaction(writing: true) {  // One, so that both go by the same `now()`.
                    try endTheTransactionsOfTheDead()
                    try freeTheClaimsOfTheDead()
                }
                lastBeat = .now()
                return try database.transaction(writing: false, findWork)
            }
            do {
                let payloads = try driver.pipeline().notifications(within: .milliseconds(500)).filter {
                    !$0.hasPrefix("\(node) ")
                }
                return payloads.isEmpty
                    ? nil : payloads.reduce(into: Changes()) { Bulletin.read($1, into: &$0) }
            } catch {
                lastBeat = .distantPast
                throw error
            }
        }

        /// Leases go by the server's clock, so the nodes' clocks need not agree for them.
        private func renewLease() throws {
            try database.sql("DO $$ BEGIN EXECUTE format('LISTEN %I', 'martlet ' || current_schema()); END $$").run()
            try database.sql(
                """
                INSERT INTO nodes VALUES (?, clock_timestamp() + interval '15 seconds')
                ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until
                """
            ).bind(node).run()
        }

        /// The server ends only a transaction that is idle, and one that froze in the middle of a pipeline is not.
        private func endTheTransactionsOfTheDead() throws {
            try database.sql(
                """
                SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE usename = current_user AND EXISTS (SELECT 1 FROM nodes
                    WHERE application_name = 'martlet node ' || id AND xact_start < alive_until AND alive_until < now())
                """
            ).run()
        }

        /// After the server has been down, every lease has run out, so each node first gets time to renew its own.
        private func freeTheClaimsOfTheDead() throws {
            let dead = try database.sql(
                """
                DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE alive_until < now() FOR UPDATE SKIP LOCKED)
                    AND pg_postmaster_start_time() < now() - interval '5 seconds' RETURNING id
                """
            ).all { $0.int() }
            for node in dead { try database.releaseClaims(of: node) }
        }

        private func findWork() throws -> Changes {
            var (changes, lane) = (Changes(), -1)
            let apps = Dictionary(try database.sql("SELECT id, name FROM apps").all { ($0.int(), $0.text() ?? "") }) {
                first, _ in first
            }
            while let (key, due) = try database.sql(
                "SELECT lane, due FROM queue WHERE lane > ? AND owner IS NULL ORDER BY lane, due LIMIT 1"
            )
            .bind(lane).first({ (try LaneKey(code: $0.int()), $0.time()) }) {
                lane = key.code
                if let app = apps[key.app] { changes.due[key.lane(of: app)] = due }
            }
            changes.expanding = Set(
                try database.sql("SELECT DISTINCT app FROM fan_outs").all { apps[$0.int()] }.compactMap(\.self))
            changes.nextChore =
                try database.sql(
                    """
                    SELECT least((SELECT min(wake_at) FROM notifications WHERE wake_at IS NOT NULL), (SELECT
                    min(next_at) FROM schedules))
                    """
                ).first { $0.optionalTime() } ?? nil
            return changes
        }
    }
#endif
