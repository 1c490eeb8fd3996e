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

        func takeQueued(of id: NotificationID, to tokens: [DeviceToken]) throws -> Deferred<[QueuedPush]> {
            try take(from: "queue", "notification_id = $1 AND token = ANY ($2)", [id, tokens])
        }

        func addClaims(_ pushes: [QueuedPush]) throws { try insert(pushes, into: QueueRows.claims(of: claimant)) }

        func endClaims(_ ids: [Int]) throws -> Deferred<Set<Int>> {
            let sql: String = """
                WITH ended AS (DELETE FROM claims WHERE id = ANY ($1) AND claimant = $2 RETURNING id)
                SELECT unnest($1) AS id EXCEPT SELECT id FROM ended
                """
            return try query(for: ids, sql, [claimant.number]) { $0.int("id") }.map(Set.init)
        }

        /// It looks only between the ids of the nodes, and so reads none of their claims.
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

        /// Moves to its newest key what it has added under earlier ones, and what processes that are gone have left.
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

        func fanOuts(of id: NotificationID?) throws -> Deferred<[FanOut]> {
            let sql: String =
                "SELECT DISTINCT notification_id, app, flow, excluded FROM fan_out_parts WHERE notification_id BETWEEN $1 AND $2"
            return try query(sql, [id?.number ?? 0, id?.number ?? Int.max], FanOut.init)
        }

        func takeParts(of id: NotificationID, excluding excluded: Set<ProviderKind>?, limit: Int, now: Timestamp) throws
            -> Deferred<[FanOutPart]>
        {
            let select: String =
                "SELECT \(QueueRows.partColumns) FROM fan_out_parts WHERE notification_id = $1 AND excluded = coalesce($2, excluded)"
            let counting: Deferred<[FanOutPart]> = try query(
                select + " AND stage = 0 FOR UPDATE SKIP LOCKED", [id, excluded?.code], FanOutPart.init)
            let sql: String = """
                WITH earliest AS (SELECT min(stage) AS stage FROM fan_out_parts WHERE notification_id = $1 AND stage > 0)
                \(select) AND stage = (SELECT stage FROM earliest)
                    AND (reserved_until IS NULL OR reserved_until <= $3 OR reserved_by = $4
                        OR reserved_by NOT IN (SELECT process FROM nodes))
                ORDER BY stage, id LIMIT (SELECT CASE WHEN stage = $5 THEN 1 ELSE $6 END FROM earliest)
                FOR UPDATE SKIP LOCKED
                """
            return try query(
                sql, [id, excluded?.code, now, lease.process, FanOutPart.Stage.groups.code, limit], FanOutPart.init
            ).map {
                try counting.get() + $0
            }
        }

        func lockNamedParts(of id: NotificationID) throws -> Deferred<[FanOutPart]> {
            let sql: String = """
                SELECT \(QueueRows.partColumns) FROM fan_out_parts
                WHERE notification_id = $1 AND stage BETWEEN $2 AND $3
                ORDER BY stage, id FOR UPDATE
                """
            return try query(sql, [id, FanOutPart.Stage.names.code, FanOutPart.Stage.user.code], FanOutPart.init)
        }

        func add(_ parts: [FanOutPart]) throws { try insert(parts, into: QueueRows.parts) }

        func save(_ parts: [FanOutPart]) throws {
            let reservation: [Column<FanOutPart>] = [
                .integer("reserved_until") { $0.reservedUntil?.milliseconds },
                .integer("reserved_by") { [process = lease.process] _ in process },
            ]
            try update(parts, in: QueueRows.partPositions.adding(reservation))
        }

        func remove(_ parts: [FanOutPart]) throws {
            try send(for: parts.map(\.id), "DELETE FROM fan_out_parts WHERE id = ANY ($1)")
        }

        func removeAllParts(of id: NotificationID) throws -> Deferred<Int> {
            let sql: String = """
                DELETE FROM fan_out_parts WHERE id = ANY (ARRAY(SELECT id FROM fan_out_parts WHERE notification_id = $1 FOR UPDATE SKIP LOCKED))
                """
            return try result(sql, [id], \.changedRows)
        }

        func markReached(_ devices: [DeviceID], by id: NotificationID) throws -> Deferred<Set<DeviceID>> {
            let sql: String = """
                INSERT INTO fan_out_reached (notification_id, device_id) SELECT $2, unnest($1)
                ON CONFLICT DO NOTHING RETURNING device_id
                """
            return try query(for: devices.map(\.number).sorted(), sql, [id]) { $0.device("device_id") }.map(Set.init)
        }

        func reached(by id: NotificationID, in range: DeviceRange) throws -> Deferred<Set<DeviceID>> {
            let sql: String =
                "SELECT device_id FROM fan_out_reached WHERE notification_id = $1 AND device_id > $2 AND device_id <= $3"
            return try query(sql, [id, range.after, range.last]) { $0.device("device_id") }.map(Set.init)
        }

        func forgetReached(by ids: [NotificationID]) throws {
            try send(for: ids, "DELETE FROM fan_out_reached WHERE notification_id = ANY ($1)")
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

        func collapseMarks(_ keys: [CollapseMark.Key]) throws -> Deferred<[CollapseMark]> {
            // Two writers that claim for one recipient must see each other. So each key's row is locked first, and a key
            // without one gets a mark that is earlier than any push.
            let lock: String = """
                INSERT INTO collapse_marks (collapse, recipient, due, notification_id, push_id)
                SELECT DISTINCT digest, who, 0, 0, 0 FROM unnest($1, $2) AS asked (digest, who) ORDER BY digest, who
                ON CONFLICT (collapse, recipient) DO UPDATE SET due = 0 WHERE false
                """
            try send(for: keys.map(\.collapse), lock, [keys.map(\.recipient)])
            let sql: String = """
                SELECT found.*, EXISTS (
                    SELECT 1 FROM claims WHERE claimant = ANY (ARRAY(SELECT id FROM nodes)) AND id = push_id OFFSET 0) AS is_claimed
                FROM unnest($1, $2) AS asked (digest, who)
                CROSS JOIN LATERAL (SELECT * FROM collapse_marks WHERE collapse = digest AND recipient = who LIMIT 1) AS found
                """
            return try query(for: keys.map(\.collapse), sql, [keys.map(\.recipient)], CollapseMark.init)
        }

        func save(_ marks: [CollapseMark]) throws {
            try upsert(
                marks.sorted { ($0.key.collapse, $0.key.recipient) < ($1.key.collapse, $1.key.recipient) },
                into: QueueRows.collapseMarks, key: "collapse", "recipient")
        }

        /// Removes the rows that `selection` picks, passing over those that another node is removing.
        private func take(from table: String, _ selection: String, _ parameters: [any Parameter]) throws -> Deferred<
            [QueuedPush]
        > {
            let sql: String = """
                DELETE FROM \(table) WHERE ctid = ANY (ARRAY(SELECT ctid FROM \(table) WHERE \(selection) FOR UPDATE SKIP LOCKED))
                RETURNING \(QueueRows.columns)
                """
            return try query(sql, parameters, QueuedPush.init)
        }
    }
#endif
