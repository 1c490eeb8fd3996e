#if Postgres
    import Basics
    import Engine

    /// A node's connection for keeping in touch. It hears what the others announce, renews the node's lease, and ends the
    /// leases of nodes that have not. It belongs to one thread.
    final class LeaseKeeper: @unchecked Sendable {
        private static let beat: TimeSpan = .seconds(2)

        let connection: Connection
        private let lease: Lease
        private var lastBeat: Timestamp = .distantPast

        init(url: String, lease: Lease) {
            connection = Connection(url: url)
            self.lease = lease
        }

        /// Waits a moment for news. Nil when there is none.
        func next() throws -> Changes? {
            do {
                guard (.zero..<Self.beat).contains(Timestamp.now() - lastBeat) else { return try heartbeat() }
                let payloads: [String] = try connection.pipeline().notifications(within: .milliseconds(250))
                return NotifyPayload.changes(in: payloads, exceptFrom: lease.process)
            } catch {
                connection.disconnect()
                lastBeat = .distantPast
                throw error
            }
        }

        /// Announcements are only hints, so each beat also asks for a survey.
        private func heartbeat() throws -> Changes {
            var changes: Changes = Changes()
            changes.needsSurvey = true
            if !connection.isConnected {
                try connection.send("DO $$ BEGIN EXECUTE format('LISTEN %I', 'martlet ' || current_schema()); END $$")
                // Whatever was withdrawn while it did not listen is found by judging every claimed push again.
                changes.withdrawals.isEverything = true
            }
            if try !lease.renew(through: connection) { changes.withdrawals.isEverything = true }
            try endTheDead()
            lastBeat = .now()
            return changes
        }

        private func endTheDead() throws {
            // The server ends only a transaction that is idle, and one that froze in the middle of a pipeline is not.
            try connection.send(
                """
                SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE usename = current_user AND EXISTS (
                    SELECT 1 FROM nodes
                    WHERE application_name = 'martlet node ' || process AND xact_start < alive_until AND alive_until < now())
                """)
            // After the server has been down, every lease has run out, so each node first gets time to renew its own.
            try connection.send(
                """
                DELETE FROM nodes
                WHERE id IN (SELECT id FROM nodes WHERE alive_until < now() FOR UPDATE SKIP LOCKED)
                    AND pg_postmaster_start_time() < now() - interval '5 seconds'
                """)
            try connection.send(
                """
                WITH left_behind AS (
                    DELETE FROM queue_depths WHERE (lane, writer) IN (
                        SELECT lane, writer FROM queue_depths
                        WHERE writer <> 0 AND writer NOT IN (SELECT process FROM nodes) FOR UPDATE SKIP LOCKED)
                    RETURNING lane, depth)
                INSERT INTO queue_depths (lane, writer, depth) SELECT lane, 0, sum(depth) FROM left_behind GROUP BY lane ORDER BY lane
                ON CONFLICT (lane, writer) DO UPDATE SET depth = queue_depths.depth + excluded.depth
                """)
            try connection.pipeline().finish()
        }
    }
#endif
