#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresTransaction: NotificationWriting {
        private static let deltas: Table<NotificationRecord> = Table(
            "notification_deltas", NotificationRows.whole.columns)

        /// How soon the changes to a row that another node held must be folded in.
        private static let foldWait: TimeSpan = .milliseconds(100)

        func takeNotifications(_ ids: [NotificationID]) throws -> Deferred<[StoredNotification]> {
            try lockAndRead(ids).map { [self] found in
                for each in found where taken[each.row.id] == nil { taken[each.row.id] = each }
                return found.map(\.stored)
            }
        }

        func catchUp(_ records: [NotificationRecord]) throws -> [NotificationRecord] {
            let newest = Dictionary(
                uniqueKeysWithValues: try lockAndRead(records.map(\.id)).get().map { ($0.row.id, $0.deltas) })
            return records.map { record in
                let known = Set(taken[record.id]?.deltas.map(\.id) ?? [])
                let new: [(id: Int, record: NotificationRecord)] =
                    newest[record.id]?.filter { !known.contains($0.id) } ?? []
                taken[record.id]?.deltas += new
                return new.reduce(into: record) { $0.add(delta: $1.record) }
            }
        }

        func save(_ notifications: [NotificationRecord], now: Timestamp) throws {
            var held: [NotificationRecord] = []
            var folded: [(notification: NotificationID, delta: Int)] = []
            var deltas: [NotificationRecord] = []
            for record in notifications {
                if let base = taken[record.id], !base.isHeld {
                    deltas.append(record.delta(from: base.record, foldBy: now + Self.foldWait))
                } else {
                    held.append(record)
                    folded += taken[record.id]?.deltas.map { (record.id, $0.id) } ?? []
                }
            }
            try update(held, in: NotificationRows.standings)
            let sql: String = """
                DELETE FROM notification_deltas USING unnest($1, $2) AS folded (notification, number)
                WHERE id = notification AND delta = number
                """
            try send(for: folded.map(\.notification), sql, [folded.map(\.delta)])
            try insert(deltas, into: Self.deltas)
        }

        /// It reads after it has locked, in a statement of its own, so that rows and deltas are of one moment.
        private func lockAndRead(_ ids: [NotificationID]) throws -> Deferred<[TakenNotification]> {
            let held: Deferred<[NotificationID]> = try query(
                for: ids, "SELECT id FROM notifications WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED"
            ) { $0.notification("id") }
            let sql: String = """
                SELECT \(NotificationRows.columns), CAST(NULL AS bigint) AS delta FROM notifications WHERE id = ANY ($1)
                UNION ALL SELECT \(NotificationRows.columns), delta FROM notification_deltas WHERE id = ANY ($1)
                """
            return try query(for: ids, sql) { (try NotificationRecord($0), $0.optionalInt("delta")) }.map { rows in
                var stored: [TakenNotification] = TakenNotification.gather(rows)
                let held: Set<NotificationID> = Set(try held.get())
                for index in stored.indices { stored[index].isHeld = held.contains(stored[index].row.id) }
                return stored
            }
        }

        func takeAwakeNotifications(app: AppID, now: Timestamp, limit: Int) throws -> Deferred<[NotificationID]> {
            // A receipt can leave a delta beside a notification that retention is removing. It would be due for ever.
            try send(
                """
                DELETE FROM notification_deltas AS deltas
                WHERE created_at <= $1 AND NOT EXISTS (SELECT 1 FROM notifications WHERE id = deltas.id)
                """, [now])
            let awake: Deferred<[NotificationID]> = try query(
                "SELECT id FROM notifications WHERE app = $3 AND wake_at <= $1 ORDER BY wake_at LIMIT $2 FOR UPDATE SKIP LOCKED",
                [now, limit, app]
            ) { $0.notification("id") }
            let sql: String = """
                SELECT id FROM notifications WHERE id = ANY (ARRAY(SELECT id FROM notification_deltas WHERE app = $3 AND created_at <= $1))
                LIMIT $2 FOR UPDATE SKIP LOCKED
                """
            return try query(sql, [now, limit, app]) { $0.notification("id") }.map { (try awake.get() + $0).distinct }
        }

        func nextTimers(of apps: [AppID]?) throws -> Deferred<[AppID: Timestamp]> {
            let sql: String = """
                SELECT id, least(
                    (SELECT min(wake_at) FROM notifications WHERE app = apps.id AND wake_at IS NOT NULL),
                    (SELECT min(created_at) FROM notification_deltas WHERE app = apps.id),
                    (SELECT min(next_at) FROM schedules WHERE app = apps.id)) AS time
                FROM apps WHERE $1 = 1 OR id = ANY ($2)
                """
            return try query(sql, [apps == nil ? 1 : 0, apps ?? []]) { ($0.int("id"), $0.optionalTime("time")) }
                .map { Dictionary(uniqueKeysWithValues: $0).compactMapValues(\.self) }
        }

        func add(_ notifications: [NotificationRecord]) throws {
            try insert(notifications, into: NotificationRows.whole)
        }

        func removeNotifications(_ ids: [NotificationID]) throws {
            for table in ["notifications", "notification_deltas"] {
                try send(for: ids, "DELETE FROM \(table) WHERE id = ANY ($1)")
            }
            for table in ["requests", "unlogged_audiences", "pacers", "filter_names"] {
                try send(for: ids, "DELETE FROM \(table) WHERE notification_id = ANY ($1)")
            }
        }

        func add(_ requests: [StoredRequest]) throws { try insert(requests, into: NotificationRows.requests) }
        func save(_ requests: [StoredRequest]) throws { try update(requests, in: NotificationRows.texts) }
        func markUnlogged(_ ids: [NotificationID]) throws {
            try insert(ids, into: NotificationRows.unlogged, onConflict: "DO NOTHING")
        }

        /// Two nodes that take one key at once conflict on its index, and the loser runs again and finds it.
        func idempotencyRecords(of keys: [(app: AppID, key: [UInt8])], since: Timestamp, now: Timestamp) throws
            -> Deferred<[IdempotencyRecord?]>
        {
            let sql: String = """
                SELECT place, found.* FROM unnest($1, $2) WITH ORDINALITY AS asked (wanted, owner, place)
                CROSS JOIN LATERAL (
                    SELECT app, key, request, notification_id, created_at FROM idempotency_keys
                    WHERE day = ANY (ARRAY[$3 - 1, $3]) AND key = wanted AND app = owner AND (day = $3 OR created_at > $4)
                    OFFSET 0) AS found
                """
            return try grouped(
                for: keys.map { Blob($0.key) }, sql, [keys.map(\.app), now.unixDay, since], IdempotencyRecord.init
            )
            .map { $0.map { $0.max { $0.createdAt < $1.createdAt } } }
        }

        func add(_ records: [IdempotencyRecord]) throws { try insert(records, into: NotificationRows.idempotencyKeys) }

        func takeDueSchedules(app: AppID, now: Timestamp, limit: Int, byteLimit: Int) throws -> Deferred<
            [ScheduleRecord]
        > {
            let sql: String = """
                SELECT * FROM (
                    SELECT *, sum(octet_length(request)) OVER (ORDER BY next_at, id) - octet_length(request) AS bytes_before
                    FROM (
                        SELECT \(NotificationRows.scheduleColumns) FROM schedules WHERE app = $1 AND next_at <= $2
                        ORDER BY next_at LIMIT $3 FOR UPDATE SKIP LOCKED) AS due) AS sized
                WHERE bytes_before <= $4
                """
            return try query(sql, [app, now, limit, byteLimit], ScheduleRecord.init)
        }

        func lockSchedules(_ ids: [ScheduleID], app: AppID) throws -> Deferred<[ScheduleRecord]> {
            let sql: String =
                "SELECT \(NotificationRows.scheduleColumns) FROM schedules WHERE id = ANY ($1) AND app = $2 ORDER BY id FOR UPDATE"
            return try query(for: ids, sql, [app], ScheduleRecord.init)
        }

        func add(_ schedule: ScheduleRecord) throws { try insert([schedule], into: NotificationRows.schedules) }
        func save(_ schedules: [ScheduleRecord]) throws { try update(schedules, in: NotificationRows.scheduleTimes) }
        func replaceRequest(of schedule: ScheduleRecord) throws {
            try update([schedule], in: NotificationRows.schedules)
        }
        func removeSchedules(_ ids: [ScheduleID]) throws {
            try send(for: ids, "DELETE FROM schedules WHERE id = ANY ($1)")
        }

        func add(_ channel: BroadcastChannel, app: AppID) throws {
            try insert([(app, channel)], into: NotificationRows.channels, onConflict: "DO NOTHING")
        }

        func removeChannel(_ id: ChannelID, app: AppID) throws {
            try send("DELETE FROM channels WHERE app = $1 AND id = $2", [app, id.description])
        }
    }
#endif
