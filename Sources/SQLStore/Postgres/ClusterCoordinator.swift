#if Postgres
    import Engine
    import Basics
    import Model

    /// The coordinator of one node among several. A claimed row carries its node's id, which counts for as long as that
    /// node renews its row in `nodes`. An outcome is logged only by the node whose id the row still carries.
    final class ClusterCoordinator: Coordinator {
        let node: Int
        var queued: [Int: Int] = [:]

        private let database: Database
        private let driver: PostgresDriver
        private var queuedAtStart: [Int: Int] = [:]
        private var locked: Set<NotificationID> = []
        /// Ids are taken from the sequences in runs, as long as the last transaction needed. What is left over is
        /// dropped, so that they rise with time.
        private var spareIDs: [IDKind: ArraySlice<Int>] = [:]
        private var usedIDs: [IDKind: Int] = [:]
        private var lastUsedIDs: [IDKind: Int] = [:]
        private var isGivingUpClaims: Bool = false

        init(_ database: Database, driver: PostgresDriver, node: Int) {
            self.node = node
            self.database = database
            self.driver = driver
        }

        var isShared: Bool { true }

        func begin(isExclusive: Bool) throws {
            if isExclusive { try database.lockOutOtherNodes() }
            // It may hold claims that it never heard of, so it gives up all.
            isGivingUpClaims = driver.isLastCommitInDoubt
            if isGivingUpClaims { try database.releaseClaims(of: node) }
            queued = Dictionary(
                try database.sql("SELECT id, queued FROM apps").all { ($0.int(), $0.int()) }, uniquingKeysWith: +)
            queuedAtStart = queued
        }

        func prepareToCommit() throws {
            for (app, count) in queued.sorted(by: <) where count != queuedAtStart[app] {
                try database.sql("UPDATE apps SET queued = queued + ? WHERE id = ?").bind(
                    count - queuedAtStart[app, default: 0]
                ).bind(app).run()
            }
        }

        func publish(_ changes: Changes) throws {
            for payload in Bulletin.payloads(of: changes, from: node) {
                try database.sql("SELECT pg_notify('martlet ' || current_schema(), ?)").bind(payload).run()
            }
        }

        func end(isCommitted: Bool) {
            if isCommitted, isGivingUpClaims { driver.isLastCommitInDoubt = false }
            lastUsedIDs.merge(usedIDs) { $1 }
            (locked, spareIDs, usedIDs) = ([], [:], [:])
        }

        /// In an exclusive transaction, so that two nodes that start together cannot set a sequence back.
        func leaveGapsInIDs() throws {
            for kind in IDKind.allCases {
                guard case let gap = kind.gapAtStart(), gap > 0 else { continue }
                try database.sql("SELECT setval(CAST(?1 AS regclass), nextval(CAST(?1 AS regclass)) + ?2)")
                    .bind("\(kind)_ids").bind(gap).run()
            }
        }

        func probe() throws { try database.sql("UPDATE counters SET salt = salt").run() }

        func leave() throws {
            try database.sql("DELETE FROM nodes WHERE id = ?").bind(node).run()
            try database.releaseClaims(of: node)
        }

        func nextID(_ kind: IDKind) throws -> Int {
            usedIDs[kind, default: 0] += 1
            if spareIDs[kind]?.isEmpty != false {
                let count = min(2048, max(usedIDs[kind, default: 1], lastUsedIDs[kind, default: 1]))
                spareIDs[kind] = try database.sql("SELECT nextval(CAST(? AS regclass)) FROM generate_series(1, ?)")
                    .bind("\(kind)_ids").bind(count).all { $0.int() }[...]
            }
            guard let id = spareIDs[kind]?.popFirst() else { throw DatabaseError.damaged("no sequence of ids") }
            return id
        }

        func lastDeviceID() throws -> Int {
            try database.sql("SELECT last_value FROM device_ids").first { $0.int() } ?? .max
        }

        /// A statement of its own, because one that waits for a lock sees other tables as they were before it waited.
        func lock(_ notification: NotificationID) throws {
            guard locked.insert(notification).inserted else { return }
            try database.sql("SELECT 1 FROM notifications WHERE id = ? FOR UPDATE").bind(notification.number).run()
        }

        func place(_ position: QueuePosition, in lane: LaneKey) -> QueuePosition { position }

        func candidates(in lane: LaneKey, limit: Int, now: Timestamp) throws -> (
            rows: [(QueueRow, Addressee?)], nextDue: Timestamp?
        ) {
            // A node that has been taken for dead claims nothing until its heartbeat has put it back.
            let rows = try database.sql(
                """
                WITH taken AS (
                    UPDATE queue SET owner = ?1 WHERE ctid = ANY (ARRAY(
                        SELECT ctid FROM queue WHERE lane = ?2 AND owner IS NULL AND due <= ?3
                            AND EXISTS (SELECT 1 FROM nodes WHERE id = ?1 FOR KEY SHARE)
                        ORDER BY due, id LIMIT ?4 FOR UPDATE SKIP LOCKED))
                    RETURNING *)
                SELECT lane, due, taken.id, notification_id, device_id, taken.binding, taken.token, first_due,
                    expires_at, attempts, reason, provider_status, detail,
                    devices.token, devices.binding, owner_binding, permissions, locale, public_key, environment
                FROM taken LEFT JOIN devices ON devices.id = device_id
                """
            ).bind(node).bind(lane.code).bind(now).bind(limit).all { (try QueueRow(&$0), try Addressee(&$0)) }
            let next = try database.sql("SELECT min(due) FROM queue WHERE lane = ? AND owner IS NULL").bind(lane.code)
                .first { $0.optionalTime() }
            return (rows.sorted { $0.0.position < $1.0.position }, next ?? nil)
        }

        func hold(_ row: QueueRow) {}

        func removeClaimed(_ rows: [QueueRow], in lane: LaneKey) throws -> [Bool] {
            try which(
                of: rows,
                database.sql("DELETE FROM queue WHERE owner = ? AND id = ANY (CAST(? AS bigint[])) RETURNING id").bind(
                    node))
        }

        func areUnclaimed(_ rows: [QueueRow]) throws -> [Bool] {
            // `owner + 0` keeps the planner from reading the whole index of unclaimed rows.
            try which(
                of: rows,
                database.sql(
                    """
                    SELECT id FROM queue WHERE id = ANY (CAST(? AS bigint[])) AND owner + 0 IS NULL FOR UPDATE SKIP
                    LOCKED
                    """
                ))
        }

        func backlog(app: Int, now: Timestamp) throws -> Backlog {
            let count = try database.sql("SELECT queued FROM apps WHERE id = ?").bind(app).first { $0.int() }
            let heads = try database.sql(
                """
                SELECT lane, due, first_due FROM queue WHERE lane > ? AND lane < ? AND owner IS NULL
                ORDER BY lane, due LIMIT 1
                """)
            return Backlog(count: count ?? 0, oldestDue: try heads.oldestDue(app: app, now: now))
        }

        private func which(of rows: [QueueRow], _ query: Statement) throws -> [Bool] {
            var found = Set(
                try query.bind("{" + rows.map { String($0.position.id) }.joined(separator: ",") + "}").all { $0.int() })
            return rows.map { found.remove($0.position.id) != nil }
        }
    }

    extension Database {
        /// Until the transaction ends. The key is "Mrtl".
        func lockOutOtherNodes() throws {
            try sql("SELECT pg_advisory_xact_lock(1299346540, hashtext(current_schema()))").run()
        }

        func releaseClaims(of node: Int) throws {
            try sql("UPDATE queue SET owner = NULL WHERE owner = ?").bind(node).run()
        }
    }
#endif
