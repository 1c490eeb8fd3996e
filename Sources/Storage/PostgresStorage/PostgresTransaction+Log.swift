#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension PostgresTransaction: LogWriting {
        func append(_ entries: [LogEntry]) throws { try insert(entries, into: LogRows.entries) }

        func blankLogEntries(_ ids: [Int]) throws {
            try send(for: ids, #"UPDATE deliveries SET token = NULL, "user" = NULL WHERE id = ANY ($1)"#)
        }

        func add(_ tallies: [TallyRecord]) throws {
            try insert(
                tallies, into: LogRows.tallies.adding([.integer("writer") { [key = writerKeys.upperBound] _ in key }]),
                onConflict:
                    "(app, span, start, provider, status, reason, purpose, writer) DO UPDATE SET count = tallies.count + excluded.count"
            )
        }

        /// A receipt that has no row yet has nothing to lock, so its key is locked instead.
        func lockReceipts(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[ReceiptRecord?]> {
            let locks: [Int] = Set(keys.map { $0.notification.number << 32 ^ $0.device.number }).sorted()
            try send(for: locks, "SELECT pg_advisory_xact_lock(key) FROM unnest($1) AS key")
            return try receiptRecords(keys).map { $0.map(\.first) }
        }

        func expect(_ receipts: [ReceiptRecord]) throws {
            try insert(receipts, into: LogRows.receipts, onConflict: "DO NOTHING")
        }

        func stopExpecting(_ keys: [ReceiptRecord.Key]) throws {
            let sql: String = """
                DELETE FROM receipts WHERE received_at IS NULL AND ctid = ANY (ARRAY(
                    SELECT (SELECT ctid FROM receipts WHERE notification_id = notification AND device_id = device)
                    FROM unnest($1, $2) AS gone (notification, device)))
                """
            try send(for: keys.map(\.notification), sql, [keys.map(\.device)])
        }

        func save(_ receipts: [ReceiptRecord]) throws {
            try upsert(receipts, into: LogRows.receipts, key: "notification_id", "device_id")
        }

        func acceptedBindings(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[Int?]> {
            let sql: String = """
                SELECT place, binding FROM unnest($1, $2) WITH ORDINALITY AS asked (notification, device, place)
                CROSS JOIN LATERAL generate_series(
                    (SELECT min(id) >> 13 FROM deliveries WHERE notification_id = notification),
                    (SELECT max(id) >> 13 FROM deliveries WHERE notification_id = notification)) AS bucket
                CROSS JOIN LATERAL (
                    SELECT binding FROM deliveries
                    WHERE id >> 13 = bucket AND device_id = device AND notification_id + 0 = notification AND status = $3
                    LIMIT 1) AS found
                """
            return try grouped(for: keys.map(\.notification), sql, [keys.map(\.device), Delivery.Status.accepted.code])
            {
                $0.int("binding")
            }.map { $0.map(\.first) }
        }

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

        func remove(from timeline: Timeline, ids: ClosedRange<Int>, before cutoff: Timestamp) throws {
            try send(
                "DELETE FROM \(timeline.table) WHERE \(timeline.timeColumn) < $1 AND id BETWEEN $2 AND $3",
                [cutoff, ids.lowerBound, ids.upperBound])
        }

        func remove(_ leftovers: Leftovers, before cutoff: Timestamp, limit: Int) throws -> Deferred<Int> {
            switch leftovers {
            case .idempotencyKeys: try remove(from: "idempotency_keys", where: "day < $1 / 86400000", [cutoff, limit])
            case .formerBindings: try remove(from: "former_bindings", where: "ended_at < $1", [cutoff, limit])
            case .audit: try remove(from: "audit", where: "at < $1", [cutoff, limit])
            case .collapseMarks(let app):
                try remove(from: "collapse_marks", where: "app = $3 AND due < $1", [cutoff, limit, app])
            case .tallies:
                try remove(
                    from: "tallies",
                    where:
                        "app = ANY (ARRAY(SELECT id FROM apps)) AND span IN (60000, 3600000) AND start < $1 AND start + span < $1",
                    [cutoff, limit])
            case .receipts(let ids): try remove(from: "receipts", where: "notification_id = ANY ($1)", [ids, limit])
            case .ledgerEntries(let ids):
                try remove(from: "ledger_entries", where: "notification_id = ANY ($1)", [ids, limit])
            }
        }

        /// Removes up to `$2` rows, passing over those that another node is removing.
        func remove(from table: String, where condition: String, _ parameters: [any Parameter]) throws
            -> Deferred<Int>
        {
            let sql: String =
                "DELETE FROM \(table) WHERE ctid = ANY (ARRAY(SELECT ctid FROM \(table) WHERE \(condition) LIMIT $2 FOR UPDATE SKIP LOCKED))"
            return try result(sql, parameters, \.changedRows)
        }
    }
#endif
