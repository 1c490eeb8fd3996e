import Basics
import Model

/// Removing what is old, a little at a time and oldest first. SQLite uses the freed pages again.
extension Writer {
    private static let pruneLength: Int = 2000

    /// Returns whether there may be more.
    func prune(before cutoff: Timestamp, now: Timestamp) throws -> Bool {
        try saveNotifications()
        // A notification goes only after its deliveries have.
        return try prunePrefix(
            database.sql("SELECT id, finished_at FROM deliveries ORDER BY id LIMIT ?"), of: "deliveries", before: cutoff
        )
            || prunePrefix(
                database.sql("SELECT id, created_at FROM events ORDER BY id LIMIT ?"), of: "events",
                before: now - Event.lifetime)
            || pruneLeftovers(before: cutoff, now: now) || pruneNotifications(before: cutoff, now: now)
    }

    private func prunePrefix(_ oldest: Statement, of table: String, before cutoff: Timestamp) throws -> Bool {
        var (last, count) = (0, 0)
        try oldest.bind(Self.pruneLength).scan { row in
            let id = row.int()
            guard row.time() < cutoff else { return false }
            (last, count) = (id, count + 1)
            return true
        }
        if count > 0 { try database.prepare("DELETE FROM \(table) WHERE id <= ?").bind(last).run() }
        return count == Self.pruneLength
    }

    private func pruneLeftovers(before cutoff: Timestamp, now: Timestamp) throws -> Bool {
        var statements = [
            try database.sql(
                """
                DELETE FROM idempotency_keys WHERE (day, key, app) IN (SELECT day, key, app FROM idempotency_keys
                WHERE day < ? LIMIT ?)
                """
            ).bind(now.unixDay - 1),
            // A day's grace, for a push that was queued under a binding and logged after it had ended.
            try database.sql(
                """
                DELETE FROM former_bindings WHERE (device_id, binding) IN
                    (SELECT device_id, binding FROM former_bindings WHERE ended_at < ? LIMIT ?)
                """
            ).bind(cutoff - .days(1)),
        ]
        var hasMore = false
        while let statement = statements.popLast() {
            try statement.bind(Self.pruneLength).run()
            hasMore = try hasMore || database.changedRows == Self.pruneLength
        }
        for app in try database.sql("SELECT id FROM apps").all({ $0.int() }) {
            for span in Self.tallySpans {
                try database.sql("DELETE FROM tallies WHERE app = ? AND span = ? AND start < ?")
                    .bind(app).bind(span.milliseconds).bind(cutoff - span).run()
            }
        }
        return hasMore
    }

    private func pruneNotifications(before cutoff: Timestamp, now: Timestamp) throws -> Bool {
        var rows: [(id: Int, isOver: Bool, hasReceipts: Bool)] = []
        try database.sql(
            """
            SELECT id, created_at, finished_at, is_keyed, received FROM notifications JOIN requests ON
                notification_id = id
            WHERE id > ? ORDER BY id LIMIT ?
            """
        ).bind(prunedUpTo).bind(Self.pruneLength).scan { row in
            let (id, createdAt, finishedAt, isKeyed) = (row.int(), row.time(), row.optionalTime(), row.int() != 0)
            guard createdAt < cutoff else { return false }
            rows.append(
                (
                    id, finishedAt ?? cutoff < cutoff && (!isKeyed || now - createdAt >= Idempotency.window),
                    row.int() > 0
                ))
            return true
        }
        for row in rows where row.isOver {
            if row.hasReceipts {
                try database.sql(
                    """
                    DELETE FROM receipts WHERE notification_id = ?1
                        AND device_id IN (SELECT device_id FROM receipts WHERE notification_id = ?1 LIMIT ?2)
                    """
                ).bind(row.id).bind(Self.pruneLength).run()
                if try database.changedRows == Self.pruneLength { return true }
            }
            try database.sql("DELETE FROM notifications WHERE id = ?").bind(row.id).run()
            try database.sql("DELETE FROM requests WHERE notification_id = ?").bind(row.id).run()
            notifications.drop(NotificationID(number: row.id))
        }
        prunedUpTo = rows.count == Self.pruneLength ? rows[rows.count - 1].id : 0
        return prunedUpTo > 0
    }
}
