#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresTransaction: QueueWriting {
        func enqueue(_ pushes: [QueuedPush]) throws { try insert(pushes, into: QueueRows.queue) }

        func takeDue(from queue: QueueID, now: Timestamp, limit: Int) throws -> Deferred<
            (pushes: [QueuedPush], nextDue: Timestamp?)
        > {
            let key: [any Parameter] = [queue.lane.code, queue.flow.code]
            let pushes: Deferred<[QueuedPush]> = try take(
                from: "queue", "lane = $1 AND flow = $2 AND due <= $3 ORDER BY due, id LIMIT $4", key + [now, limit])
            let next: Deferred<[Timestamp?]> = try query(
                "SELECT min(due) AS due FROM queue WHERE lane = $1 AND flow = $2", key
            ) { $0.optionalTime("due") }
            return pushes.map { ($0.sorted { ($0.due, $0.id) < ($1.due, $1.id) }, try next.get().first ?? nil) }
        }

        func takeExpiring(of id: NotificationID, by time: Timestamp, limit: Int) throws -> Deferred<
            (pushes: [QueuedPush], nextExpiry: Timestamp?)
        > {
            let pushes: Deferred<[QueuedPush]> = try take(
                from: "queue", "notification_id = $1 AND expires_at <= $2 ORDER BY expires_at, id LIMIT $3",
                [id, time, limit])
            let next: Deferred<[Timestamp?]> = try query(
                "SELECT min(expires_at) AS time FROM queue WHERE notification_id = $1", [id]
            ) { $0.optionalTime("time") }
            return pushes.map { ($0.sorted { $0.id < $1.id }, try next.get().first ?? nil) }
        }

        func addClaims(_ pushes: [QueuedPush]) throws { try insert(pushes, into: QueueRows.claims(of: claimant)) }

        func claimed(among ids: [Int]) throws -> Deferred<Set<Int>> {
            let sql: String =
                "SELECT id FROM claims WHERE claimant = ANY (ARRAY(SELECT id FROM nodes)) AND id = ANY ($1)"
            return try query(for: ids, sql) { $0.int("id") }.map(Set.init)
        }

        func takeQueued(at place: QueuePlace) throws -> Deferred<[QueuedPush]> {
            try take(
                from: "queue", "notification_id = $1 AND expires_at = $2 AND id = $3",
                [place.notification, place.expiresAt, place.push])
        }

        func queued(_ contenders: [CollapseMark.Contender]) throws -> Deferred<[QueuedPush]> {
            let sql: String = """
                SELECT found.* FROM unnest($1, $2, $3) AS asked (push, notification, expiry)
                CROSS JOIN LATERAL (
                    SELECT \(QueueRows.columns) FROM queue
                    WHERE notification_id = notification AND expires_at = expiry AND id = push LIMIT 1) AS found
                """
            return try query(
                for: contenders.map(\.entry.push), sql,
                [contenders.map(\.entry.notification), contenders.map(\.expiresAt.milliseconds)], QueuedPush.init)
        }

        func endClaims(_ ids: [Int]) throws -> Deferred<Set<Int>> {
            let sql: String = """
                WITH ended AS (DELETE FROM claims WHERE id = ANY ($1) AND claimant = $2 RETURNING id)
                SELECT unnest($1) AS id EXCEPT SELECT id FROM ended
                """
            return try query(for: ids, sql, [claimant.number]) { $0.int("id") }.map(Set.init)
        }

        /// Searches only the gaps between living nodes' ids, and so reads none of their claims.
        func takeAbandonedClaims(limit: Int) throws -> Deferred<[QueuedPush]> {
            let sql: String = """
                DELETE FROM claims WHERE ctid = ANY (ARRAY(
                    SELECT place FROM (
                        SELECT lag(id, 1, CAST(0 AS bigint)) OVER (ORDER BY id) AS low, id AS high
                        FROM (SELECT id FROM nodes UNION ALL SELECT $2) AS ids) AS gaps
                    CROSS JOIN LATERAL (
                        SELECT ctid AS place FROM claims WHERE claimant > low AND claimant < high
                        LIMIT $1 FOR UPDATE SKIP LOCKED) AS found
                    LIMIT $1))
                RETURNING \(QueueRows.columns)
                """
            return try query(sql, [limit, Int.max], QueuedPush.init)
        }

        func depths(of apps: [AppID]) throws -> Deferred<[Lane: Int]> {
            let sql: String = """
                SELECT lane, depth FROM unnest($1) AS app
                JOIN queue_depths ON lane >= app << 12 AND lane < (app + 1) << 12
                """
            return try query(for: apps, sql) { (try Lane(code: $0.int("lane")), $0.int("depth")) }.map {
                Dictionary($0, uniquingKeysWith: +)
            }
        }

        func adjustDepths(by changes: [Lane: Int]) throws {
            guard !changes.isEmpty else { return }
            let key: Int = writerKeys.upperBound
            if exchange(&gatheredKey, with: key) != key { try gatherDepths() }
            let owner: [Column<(key: Lane, value: Int)>] = [
                .integer("writer") { _ in key }, .integer("process") { [process = lease.process] _ in process },
            ]
            try insert(
                Array(changes), into: QueueRows.depths.adding(owner),
                onConflict: "(lane, writer) DO UPDATE SET depth = queue_depths.depth + excluded.depth")
        }

        func takePacers(of ids: [NotificationID]) throws -> Deferred<[NotificationID: Pacer]> {
            try send(
                for: ids,
                """
                INSERT INTO pacers (notification_id, spent_until, booked_until)
                SELECT id, 0, 0 FROM unnest($1) AS id WHERE NOT EXISTS (SELECT 1 FROM pacers WHERE notification_id = id)
                ON CONFLICT DO NOTHING
                """)
            let sql: String =
                "SELECT notification_id, spent_until, booked_until FROM pacers WHERE notification_id = ANY ($1) FOR UPDATE SKIP LOCKED"
            return try query(for: ids, sql) { ($0.notification("notification_id"), Pacer($0)) }.map(
                Dictionary.init(uniqueKeysWithValues:))
        }

        func save(_ pacers: [NotificationID: Pacer]) throws { try update(Array(pacers), in: QueueRows.pacers) }

        func lockCollapseMarks(_ keys: [CollapseMark.Key]) throws -> Deferred<[CollapseMark]> {
            // Two writers that claim for one recipient must see each other. So each key's row is locked first, and a key
            // without one gets an empty mark.
            let lock: String = """
                INSERT INTO collapse_marks (collapse, recipient, due, notification_id, push_id)
                SELECT DISTINCT digest, who, 0, 0, 0 FROM unnest($1, $2) AS asked (digest, who) ORDER BY digest, who
                ON CONFLICT (collapse, recipient) DO UPDATE SET due = 0 WHERE false
                """
            try send(for: keys.map(\.collapse), lock, [keys.map(\.recipient)])
            let sql: String = """
                SELECT found.* FROM unnest($1, $2) AS asked (digest, who)
                CROSS JOIN LATERAL (SELECT * FROM collapse_marks WHERE collapse = digest AND recipient = who LIMIT 1) AS found
                """
            return try query(for: keys.map(\.collapse), sql, [keys.map(\.recipient)], CollapseMark.init)
        }

        func save(_ marks: [CollapseMark]) throws {
            try upsert(
                marks.sorted { ($0.key.collapse, $0.key.recipient) < ($1.key.collapse, $1.key.recipient) },
                into: QueueRows.collapseMarks, key: "collapse", "recipient")
        }

        /// Merges into the newest writer key the depths that this connection wrote under earlier keys, and those of processes that are
        /// gone.
        private func gatherDepths() throws {
            let sql: String = """
                WITH old AS (
                    DELETE FROM queue_depths WHERE ctid = ANY (ARRAY(
                        SELECT ctid FROM queue_depths
                        WHERE writer >= $1 AND writer < $2 OR process <> $3 AND process NOT IN (SELECT process FROM nodes)
                        FOR UPDATE SKIP LOCKED))
                    RETURNING lane, depth)
                INSERT INTO queue_depths (lane, writer, process, depth)
                SELECT lane, $2, $3, sum(depth) FROM old GROUP BY lane HAVING sum(depth) <> 0
                """
            try send(sql, [writerKeys.lowerBound, writerKeys.upperBound, lease.process])
        }
    }

    extension PostgresReader: QueueReading {
        func waitingPushes(before: Cursor, firstNotification: Int, limit: Int) throws -> [QueuedPush] {
            let order: String = "ORDER BY notification_id DESC, expires_at DESC, id DESC LIMIT $5"
            let selection: String =
                "WHERE (notification_id, expires_at, id) < ($1, $2, $3) AND notification_id >= $4 " + order
            let sql: String = """
                (SELECT \(QueueRows.columns) FROM queue \(selection))
                UNION ALL (SELECT \(QueueRows.columns) FROM claims \(selection))
                \(order)
                """
            return try all(sql, [before.major, before.minor, before.least, firstNotification, limit], QueuedPush.init)
        }

        func backlog(app: AppID) throws -> (count: Int, heads: [QueueHead]) {
            let lanes: Range<Int> = Lane.codes(ofApp: app)
            let bounds: [any Parameter] = [lanes.lowerBound, lanes.upperBound]
            let depths: Deferred<[Int]> = try query(
                "SELECT depth FROM queue_depths WHERE lane >= $1 AND lane < $2", bounds
            ) { $0.int("depth") }
            let queued: Deferred<[QueueHead]> = try queueHeads(of: app)
            let count: Int = try depths.get().reduce(0, +)
            guard count > 0 else { return (0, []) }
            let sql: String =
                "SELECT lane, flow, due, first_due FROM claims WHERE lane >= $1 AND lane < $2 ORDER BY first_due LIMIT 1"
            return (count, try queued.get() + all(sql, bounds, QueueHead.init))
        }
    }
#endif
