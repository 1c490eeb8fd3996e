import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: LogWriting {
    func append(_ entries: [LogEntry]) throws { try writes.log(entries) }
    func blankLogEntries(_ ids: [Int]) throws {
        try run("UPDATE deliveries SET token = NULL, user = NULL WHERE id = ?1", for: ids)
    }
    func add(_ tallies: [TallyRecord]) throws { try writes.tallies(tallies) }

    func lockReceipts(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[ReceiptRecord?]> {
        Deferred(ready: try keys.map(receipt))
    }
    func expect(_ receipts: [ReceiptRecord]) throws { try writes.expectedReceipts(receipts) }
    func save(_ receipts: [ReceiptRecord]) throws { try writes.receipts(receipts) }

    func stopExpecting(_ keys: [ReceiptRecord.Key]) throws {
        let sql: String = "DELETE FROM receipts WHERE notification_id = ? AND device_id = ? AND received_at IS NULL"
        for key in keys { try run(sql, [key.notification, key.device]) }
    }

    func acceptedBindings(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[Int?]> {
        let sql: String = """
            SELECT binding FROM deliveries INDEXED BY deliveries_by_device
            WHERE id >> 13 = ?1 AND device_id = ?2 AND notification_id = ?3 AND status = ?4
            """
        return Deferred(
            ready: try keys.map { key in
                guard let span = try logSpan(of: key.notification) else { return nil }
                let shared: [any Parameter] = [key.device, key.notification, Delivery.Status.accepted.code]
                return try rows(for: Array(logBuckets(of: Range(span))), sql, shared) { $0.int("binding") }.first
            })
    }

    /// For a table whose key is a notification and one more column.
    private func removeRows(of ids: [NotificationID], from table: String, keyedAlsoBy column: String, limit: Int) throws
        -> Deferred<Int>
    {
        let sql: String = """
            DELETE FROM \(table) WHERE (notification_id, \(column)) IN (
                SELECT notification_id, \(column) FROM \(table) WHERE notification_id BETWEEN ? AND ? LIMIT ?)
            """
        var removed: Int = 0
        for ids in ids.map(\.number).runs where removed < limit {
            try run(sql, [ids.lowerBound, ids.upperBound, limit - removed])
            removed += changedRows
        }
        return Deferred(ready: removed)
    }

    func add(_ events: [EventRecord]) throws { try writes.events(events) }

    func takeDueEvents(hook: String, app: AppID, now: Timestamp, leaseEnd: Timestamp, limit: Int) throws -> Deferred<
        [EventRecord]
    > {
        let sql: String =
            "SELECT \(LogRows.eventColumns) FROM events WHERE hook = ? AND app = ? AND due <= ? ORDER BY due LIMIT ?"
        let events: [EventRecord] = try all(sql, [hook, app, now, limit], EventRecord.init)
        try run("UPDATE events SET due = ?2, is_claimed = 1 WHERE id = ?1", for: events.map(\.id), [leaseEnd])
        return Deferred(ready: events)
    }

    func nextEventDue(hook: String, app: AppID) throws -> Deferred<Timestamp?> {
        Deferred(
            ready: try first("SELECT min(due) AS due FROM events WHERE hook = ? AND app = ?", [hook, app]) {
                $0.optionalTime("due")
            } ?? nil)
    }

    func postponeEvents(_ failures: [(id: Int, retryAt: Timestamp)]) throws {
        for (id, retryAt) in failures {
            try run("UPDATE events SET due = ?, failures = failures + 1, is_claimed = 0 WHERE id = ?", [retryAt, id])
        }
    }

    func removeEvents(_ ids: [Int]) throws { try run("DELETE FROM events WHERE id = ?1", for: ids) }

    func remove(from timeline: Timeline, ids: ClosedRange<Int>, before cutoff: Timestamp) throws {
        try run(
            "DELETE FROM \(timeline.table) WHERE id BETWEEN ? AND ? AND \(timeline.timeColumn) < ?",
            [ids.lowerBound, ids.upperBound, cutoff])
    }

    func remove(_ leftovers: Leftovers, before cutoff: Timestamp, limit: Int) throws -> Deferred<Int> {
        func remove(from table: String, key: String, where isOld: String, _ more: [any Parameter] = []) throws
            -> Deferred<Int>
        {
            try run(
                "DELETE FROM \(table) WHERE (\(key)) IN (SELECT \(key) FROM \(table) WHERE \(isOld) LIMIT ?2)",
                [cutoff, limit] + more)
            return Deferred(ready: changedRows)
        }
        return switch leftovers {
        case .idempotencyKeys: try remove(from: "idempotency_keys", key: "day, key, app", where: "day < ?1 / 86400000")
        case .formerBindings: try remove(from: "former_bindings", key: "device_id, binding", where: "ended_at < ?1")
        case .audit: try remove(from: "audit", key: "number", where: "at < ?1")
        case .collapseMarks(let app):
            try remove(from: "collapse_marks", key: "collapse, recipient", where: "app = ?3 AND due < ?1", [app])
        case .tallies:
            try remove(
                from: "tallies", key: "app, span, start, provider, status, reason, purpose",
                where: "app IN (SELECT id FROM apps) AND span IN (60000, 3600000) AND start < ?1 AND start + span < ?1")
        case .receipts(let ids): try removeRows(of: ids, from: "receipts", keyedAlsoBy: "device_id", limit: limit)
        case .ledgerEntries(let ids):
            try removeRows(of: ids, from: "ledger_entries", keyedAlsoBy: "ledger_id", limit: limit)
        }
    }
}

extension Connection {
    func receipt(_ key: ReceiptRecord.Key) throws -> ReceiptRecord? {
        let sql: String =
            "SELECT notification_id, device_id, binding, received_at, opened_at FROM receipts WHERE notification_id = ? AND device_id = ?"
        return try first(sql, [key.notification, key.device], ReceiptRecord.init)
    }
}
