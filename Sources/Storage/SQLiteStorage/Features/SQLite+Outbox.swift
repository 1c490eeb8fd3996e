import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: OutboxWriting {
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
}

extension SQLiteReader: OutboxReading {
    func eventCounts(app: AppID) throws -> [String: Int] {
        let sql: String =
            "SELECT hook, count(*) AS count FROM events INDEXED BY events_by_hook WHERE app = ? GROUP BY hook"
        return Dictionary(try all(sql, [app]) { ($0.text("hook") ?? "", $0.int("count")) }, uniquingKeysWith: +)
    }
}
