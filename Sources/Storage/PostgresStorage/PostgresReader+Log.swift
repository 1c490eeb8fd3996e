#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresReader {
        func logEntries(_ ids: [Int], app: AppID) throws -> [LogEntry] {
            try query(
                for: ids, "SELECT \(LogRows.columns) FROM deliveries WHERE id = ANY ($1) AND app + 0 = $2", [app],
                LogEntry.init
            ).get()
        }

        func logCandidates(_ query: DeliveryQuery, ids: Range<Int>, app: AppID, limit: Int) throws -> [Candidate] {
            // Only the index that is meant gives the order that is asked for.
            let (condition, order): (String, String) =
                if query.notification != nil {
                    (
                        "(notification_id, id) >= ($6, $7) AND (notification_id, id) < ($6, $8)",
                        "notification_id DESC, id DESC"
                    )
                } else if query.reason != nil || query.status ?? .accepted != .accepted {
                    ("status <> 0 AND (app, id) >= ($1, $7) AND (app, id) < ($1, $8)", "app DESC, id DESC")
                } else {
                    ("id >= $7 AND id < $8", "id DESC")
                }
            let sql: String = """
                SELECT id, app = $1 AND status = coalesce($2, status) AND ($3 IS NULL OR reason = $3)
                    AND ($10 IS NULL OR purpose = $10) AND finished_at >= $4 AND finished_at < $5 AS may_match
                FROM deliveries WHERE \(condition)
                ORDER BY \(order) LIMIT $9
                """
            let parameters: [any Parameter] = [
                app, query.status?.code, query.reason, query.period.since?.milliseconds ?? .min,
                query.period.until?.milliseconds ?? .max,
                query.notification, ids.lowerBound, ids.upperBound, limit, query.purpose,
            ]
            return try all(sql, parameters, Candidate.init)
        }

        func logEntryIDs(with keys: LogKeys, ids: Range<Int>) throws -> [Int] {
            let sql: String = """
                SELECT id FROM generate_series($1, $2) AS bucket
                CROSS JOIN LATERAL (
                    SELECT id FROM deliveries WHERE id >> 13 = bucket AND device_id = ANY ($3) AND device_id IS NOT NULL
                    UNION ALL SELECT id FROM deliveries WHERE id >> 13 = bucket AND token = ANY ($4) AND token IS NOT NULL
                    UNION ALL SELECT id FROM deliveries WHERE id >> 13 = bucket AND "user" = $5
                    OFFSET 0) AS found
                """
            let buckets: ClosedRange<Int> = logBuckets(of: ids)
            return try all(sql, [buckets.lowerBound, buckets.upperBound, keys.devices, keys.tokens, keys.user]) {
                $0.int("id")
            }.filter(ids.contains)
        }

        func logSpan(of notification: NotificationID?) throws -> ClosedRange<Int>? {
            let sql: String =
                notification == nil
                ? "SELECT min(id) AS first, max(id) AS last FROM deliveries"
                : """
                SELECT
                    (SELECT id FROM deliveries WHERE notification_id BETWEEN $1 AND $1 ORDER BY notification_id, id LIMIT 1) AS first,
                    (SELECT id FROM deliveries WHERE notification_id BETWEEN $1 AND $1 ORDER BY notification_id DESC, id DESC LIMIT 1) AS last
                """
            return try all(sql, [notification]) { row in row.optionalInt("first").map { $0...row.int("last") } }.first
                ?? nil
        }

        func receipts(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[ReceiptRecord]> {
            try receiptRecords(keys).map { $0.flatMap(\.self) }
        }

        func tallies(in period: Range<Timestamp>, span: TimeSpan, step: TimeSpan, purpose: Name?, app: AppID) throws
            -> [Tally]
        {
            let sql: String = """
                SELECT start / $1 * $1 AS time, provider, status, reason, CAST(sum(count) AS bigint) AS count FROM tallies
                WHERE app = $2 AND span = $3 AND start >= $4 AND start < $5 AND purpose = coalesce($6, purpose)
                GROUP BY 1, 2, 3, 4 ORDER BY 1
                """
            return try all(
                sql, [step.milliseconds, app, span.milliseconds, period.lowerBound, period.upperBound, purpose],
                Tally.init)
        }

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

        func eventCounts(app: AppID) throws -> [String: Int] {
            let sql: String = "SELECT hook, count(*) AS count FROM events WHERE app = $1 GROUP BY hook"
            return Dictionary(try all(sql, [app]) { ($0.text("hook") ?? "", $0.int("count")) }, uniquingKeysWith: +)
        }

        func firstID(in timeline: Timeline, atOrAfter time: Timestamp) throws -> Int {
            let sql: String = """
                WITH RECURSIVE halving (low, high) AS (
                    SELECT CAST(0 AS bigint), coalesce(max(id), 0) + 1 FROM \(timeline.table)
                    UNION ALL
                    SELECT CASE WHEN is_early THEN middle + 1 ELSE low END, CASE WHEN is_early THEN high ELSE middle END
                    FROM halving
                    CROSS JOIN LATERAL (SELECT low + (high - low) / 2 AS middle) AS half
                    CROSS JOIN LATERAL (
                        SELECT (SELECT \(timeline.timeColumn) < $1 FROM \(timeline.table) WHERE id >= middle ORDER BY id LIMIT 1) AS is_early
                        OFFSET 0) AS probe
                    WHERE low < high)
                SELECT max(low) AS id FROM halving
                """
            return try all(sql, [time]) { $0.int("id") }.first ?? 0
        }

        func times(in timeline: Timeline, after: Int, limit: Int) throws -> [(id: Int, time: Timestamp)] {
            try all(
                "SELECT id, \(timeline.timeColumn) AS time FROM \(timeline.table) WHERE id > $1 ORDER BY id LIMIT $2",
                [after, limit]
            ) {
                ($0.int("id"), $0.time("time"))
            }
        }
    }
#endif
