import Basics
import Engine
import Model
import SQLSupport

extension SQLiteReader {
    func logEntries(_ ids: [Int], app: AppID) throws -> [LogEntry] {
        try rows(for: ids, "SELECT \(LogRows.columns) FROM deliveries WHERE id = ?1 AND app = ?2", [app], LogEntry.init)
    }

    func logCandidates(_ query: DeliveryQuery, ids: Range<Int>, app: AppID, limit: Int) throws -> [Candidate] {
        let source: String =
            if query.notification != nil {
                "INDEXED BY deliveries_by_notification WHERE notification_id = ?6"
            } else if query.reason != nil || query.status ?? .accepted != .accepted {
                "INDEXED BY deliveries_not_accepted WHERE app = ?1 AND status <> 0"
            } else {
                "NOT INDEXED WHERE true"
            }
        let sql: String = """
            SELECT id, app = ?1 AND status = coalesce(?2, status) AND (?3 IS NULL OR reason = ?3)
                AND (?10 IS NULL OR purpose = ?10) AND finished_at >= ?4 AND finished_at < ?5 AS may_match
            FROM deliveries \(source) AND id >= ?7 AND id < ?8
            ORDER BY id DESC LIMIT ?9
            """
        let parameters: [any Parameter] = [
            app, query.status?.code, query.reason, query.period.since?.milliseconds ?? .min,
            query.period.until?.milliseconds ?? .max,
            query.notification, ids.lowerBound, ids.upperBound, limit, query.purpose,
        ]
        return try all(sql, parameters, Candidate.init)
    }

    func logEntryIDs(with keys: LogKeys, ids: Range<Int>) throws -> [Int] {
        func probe(_ column: String, for keys: [some Parameter]) throws -> [Int] {
            try logBuckets(of: ids).flatMap { bucket in
                try map(keys, "SELECT id FROM deliveries WHERE id >> 13 = ?2 AND \(column) = ?1", [bucket]) {
                    try $0.all { $0.int("id") }
                }.joined()
            }
        }
        let found: [Int] =
            try probe("device_id", for: keys.devices) + probe("token", for: keys.tokens)
            + probe("user", for: keys.user.map { [$0] } ?? [])
        return found.filter(ids.contains)
    }

    func receipts(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[ReceiptRecord]> {
        Deferred(ready: try keys.compactMap(receipt))
    }

    func tallies(in period: Range<Timestamp>, span: TimeSpan, step: TimeSpan, purpose: Name?, app: AppID) throws
        -> [Tally]
    {
        let sql: String = """
            SELECT start / ?1 * ?1 AS time, provider, status, reason, sum(count) AS count FROM tallies
            WHERE app = ?2 AND span = ?3 AND start >= ?4 AND start < ?5 AND purpose = coalesce(?6, purpose)
            GROUP BY 1, 2, 3, 4 ORDER BY 1
            """
        return try all(
            sql, [step.milliseconds, app, span.milliseconds, period.lowerBound, period.upperBound, purpose], Tally.init)
    }

    func waitingPushes(before: Cursor, firstNotification: Int, limit: Int) throws -> [QueuedPush] {
        // SQLite seeks by the first two columns of a row value at most, so the three ways of being earlier are asked apart.
        let earlier: [String] = [
            "notification_id = ?1 AND expires_at = ?2 AND id < ?3", "notification_id = ?1 AND expires_at < ?2",
            "notification_id < ?1",
        ]
        let parameters: [any Parameter] = [before.major, before.minor, before.least, firstNotification, limit]
        var pushes: [QueuedPush] = []
        for condition in earlier where pushes.count < limit {
            let sql: String = """
                SELECT \(QueueRows.columns) FROM queue INDEXED BY queue_by_notification
                WHERE \(condition) AND notification_id >= ?4
                ORDER BY notification_id DESC, expires_at DESC, id DESC LIMIT ?5
                """
            pushes += try all(sql, parameters, QueuedPush.init)
        }
        let bundles: [ClaimBundle] = try claimBundles(
            where: "first_notification <= ? AND last_notification >= ?", [before.major, firstNotification])
        pushes += bundles.flatMap(\.pushes).filter {
            $0.notification.number >= firstNotification
                && ($0.notification.number, $0.expiresAt.milliseconds, $0.id) < (
                    before.major, before.minor, before.least
                )
        }
        pushes.sort { ($0.notification.number, $0.expiresAt, $0.id) > ($1.notification.number, $1.expiresAt, $1.id) }
        return Array(pushes.prefix(limit))
    }

    func backlog(app: AppID) throws -> (count: Int, heads: [QueueHead]) {
        let lanes: Range<Int> = Lane.codes(ofApp: app)
        let bounds: [any Parameter] = [lanes.lowerBound, lanes.upperBound]
        let count: Int =
            try first("SELECT sum(depth) AS count FROM queue_depths WHERE lane >= ? AND lane < ?", bounds) {
                $0.int("count")
            } ?? 0
        guard count > 0 else { return (0, []) }
        let sql: String =
            "SELECT lane, flow, due, first_due FROM claims WHERE lane >= ? AND lane < ? ORDER BY first_due LIMIT 1"
        return (count, try queueHeads(of: app).get() + all(sql, bounds, QueueHead.init))
    }

    func eventCounts(app: AppID) throws -> [String: Int] {
        let sql: String =
            "SELECT hook, count(*) AS count FROM events INDEXED BY events_by_hook WHERE app = ? GROUP BY hook"
        return Dictionary(try all(sql, [app]) { ($0.text("hook") ?? "", $0.int("count")) }, uniquingKeysWith: +)
    }

    func firstID(in timeline: Timeline, atOrAfter time: Timestamp) throws -> Int {
        var low: Int = 0
        var high: Int = (try first("SELECT max(id) AS id FROM \(timeline.table)") { $0.int("id") } ?? 0) + 1
        while low < high {
            let middle: Int = low + (high - low) / 2
            if try times(in: timeline, after: middle - 1, limit: 1).first?.time ?? time < time {
                low = middle + 1
            } else {
                high = middle
            }
        }
        return low
    }

    func times(in timeline: Timeline, after: Int, limit: Int) throws -> [(id: Int, time: Timestamp)] {
        try all(
            "SELECT id, \(timeline.timeColumn) AS time FROM \(timeline.table) WHERE id > ? ORDER BY id LIMIT ?",
            [after, limit]
        ) {
            ($0.int("id"), $0.time("time"))
        }
    }
}
