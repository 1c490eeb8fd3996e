#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresTransaction: FanOutWriting {
        func countMembers(of topics: [Name], range: DeviceRange, app: AppID, limit: Int) throws -> Deferred<MemberCount>
        {
            let members: String =
                topics.isEmpty
                ? "SELECT CAST(1 AS bigint) AS place, id FROM devices WHERE app = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT $4"
                : """
                SELECT place, device_id AS id FROM unnest($5) WITH ORDINALITY AS asked (key, place)
                CROSS JOIN LATERAL (
                    SELECT device_id FROM subscriptions
                    WHERE app = $1 AND topic = key AND device_id > CASE WHEN place = 1 THEN $2 ELSE 0 END AND device_id <= $3
                    ORDER BY device_id) AS found
                LIMIT $4
                """
            let sql: String = """
                WITH members AS (\(members)), totals AS (SELECT count(*) AS count, max(place) AS place FROM members)
                SELECT count, place, (SELECT max(id) FROM members WHERE place = totals.place) AS last FROM totals
                """
            return try query(sql, [app, range.after, range.last, limit, topics]) { row in
                MemberCount(
                    count: row.int("count"),
                    stop: row.int("count") < limit ? nil : (row.int("place") - 1, row.int("last")))
            }.map { $0.first ?? MemberCount(count: 0, stop: nil) }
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
    }
#endif
