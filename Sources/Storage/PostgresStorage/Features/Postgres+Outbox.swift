#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresTransaction: OutboxWriting {
        func add(_ events: [EventRecord]) throws { try insert(events, into: LogRows.events) }

        func takeDueEvents(hook: String, app: AppID, now: Timestamp, leaseEnd: Timestamp, limit: Int) throws
            -> Deferred<[EventRecord]>
        {
            let sql: String = """
                UPDATE events SET due = $4, is_claimed = 1 WHERE id = ANY (ARRAY(
                    SELECT id FROM events WHERE hook = $1 AND app = $2 AND due <= $3 ORDER BY due LIMIT $5 FOR UPDATE SKIP LOCKED))
                RETURNING \(LogRows.eventColumns)
                """
            return try query(sql, [hook, app, now, leaseEnd, limit], EventRecord.init).map {
                $0.sorted { $0.id < $1.id }
            }
        }

        func nextEventDue(hook: String, app: AppID) throws -> Deferred<Timestamp?> {
            try query("SELECT min(due) AS due FROM events WHERE hook = $1 AND app = $2", [hook, app]) {
                $0.optionalTime("due")
            }.map { $0.first ?? nil }
        }

        func postponeEvents(_ failures: [(id: Int, retryAt: Timestamp)]) throws {
            let sql: String = """
                UPDATE events SET due = retry_at, failures = failures + 1, is_claimed = 0
                FROM unnest($1, $2) AS failed (event, retry_at) WHERE id = event
                """
            try send(for: failures.map(\.id), sql, [failures.map(\.retryAt)])
        }

        func removeEvents(_ ids: [Int]) throws { try send(for: ids, "DELETE FROM events WHERE id = ANY ($1)") }
    }

    extension PostgresReader: OutboxReading {
        func eventCounts(app: AppID) throws -> [String: Int] {
            let sql: String = "SELECT hook, count(*) AS count FROM events WHERE app = $1 GROUP BY hook"
            return Dictionary(try all(sql, [app]) { ($0.text("hook") ?? "", $0.int("count")) }, uniquingKeysWith: +)
        }
    }
#endif
