#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    /// A connection that writes. Writes are not waited for, so a transaction costs one round trip for each time that the
    /// engine needs answers, and one to commit.
    final class PostgresTransaction: Connection, Transaction, @unchecked Sendable {
        /// The step of the sequence `push_ids`.
        private static let pushIDBlock: Int = 65_536

        let lease: Lease
        private(set) var claimant: Claimant
        /// Set when the connection broke during a commit, which may or may not have happened.
        private var isLastCommitInDoubt: Bool = false
        /// What is left of these is dropped with the transaction, so that ids rise with time.
        private var expectedIDs: [IDKind: Deferred<[Int]>] = [:]
        private var spareIDs: [IDKind: ArraySlice<Int>] = [:]
        private var pushIDs: Range<Int> = 0..<0

        init(url: String, lease: Lease) {
            self.lease = lease
            claimant = lease.claimant
            super.init(url: url, applicationName: lease.applicationName)
        }

        var isShared: Bool { true }

        func begin() throws {
            dropIfClosed()
            if isLastCommitInDoubt {
                // It may hold claims that it never heard of, so it gives up all.
                try lease.replace(through: self)
                isLastCommitInDoubt = false
            }
            claimant = lease.claimant
            expectedIDs = [:]
            spareIDs = [:]
            try send("BEGIN ISOLATION LEVEL READ COMMITTED")
        }

        /// NOTIFY takes a lock that all nodes share, and holds it until its transaction is on disk. So it follows the commit, in
        /// the same round trip, as a transaction of its own that has nothing to put on disk.
        func commit(announcing changes: Changes) throws {
            let pipeline: Pipeline = try pipeline()
            var isCommitted: Bool = false
            let payloads: [String] = NotifyPayload.payloads(of: changes, from: lease.process)
            do {
                try pipeline.send("COMMIT", isOnce: true) { _ in isCommitted = true }
                if !payloads.isEmpty {
                    try pipeline.send(
                        "SELECT pg_notify('martlet ' || current_schema(), payload) FROM unnest($1) AS payload",
                        [payloads.value])
                }
                try pipeline.finish()
            } catch {
                // The others find what they were not told at their next survey.
                guard !isCommitted else { return }
                isLastCommitInDoubt = pipeline.isBroken
                throw error
            }
        }

        func rollBack() {
            // What is still on its way can only fail for the reason that has been thrown already.
            if isConnected { try? pipeline().finish() }
            if !isConnected || (try? pipeline().execute("ROLLBACK")) == nil { disconnect() }
        }

        func probe() throws { try send("UPDATE nodes SET process = process WHERE id = $1", [claimant.number]) }

        func expectIDs(_ kind: IDKind, count: Int) throws {
            guard count > 0 else { return }
            let sql: String = "SELECT nextval('\(kind.storedName)_ids') AS id FROM generate_series(1, $1)"
            expectedIDs[kind] = try query(sql, [count]) { $0.int("id") }
        }

        func nextID(_ kind: IDKind) throws -> Int {
            if kind == .push, let id = pushIDs.popFirst() { return id }
            if spareIDs[kind]?.isEmpty != false {
                if expectedIDs[kind] == nil { try expectIDs(kind, count: 1) }
                spareIDs[kind] = try expectedIDs.removeValue(forKey: kind)?.get()[...]
            }
            guard let id = spareIDs[kind]?.popFirst() else { throw StorageError.damaged("no sequence of ids") }
            if kind == .push { pushIDs = id + 1..<id + Self.pushIDBlock }
            return id
        }

        func lastDeviceID() throws -> Deferred<Int> {
            try query("SELECT last_value FROM device_ids") { $0.int("last_value") }.map { $0.first ?? .max }
        }

        func registerApps(_ names: [String]) throws -> [AppID] {
            // A row that is there already must not use up an id.
            try send(
                for: names,
                "INSERT INTO apps (name) SELECT name FROM unnest($1) AS name WHERE name NOT IN (SELECT name FROM apps)")
            let sql: String =
                "SELECT place, id FROM unnest($1) WITH ORDINALITY AS asked (name, place) JOIN apps USING (name)"
            return try grouped(for: names, sql) { $0.int("id") }.get().flatMap(\.self)
        }

        /// To call within `exclusively`, so that two nodes that start together cannot set a sequence back.
        func leaveGapsInIDs() throws {
            for kind in IDKind.allCases {
                guard case let gap = kind.gapAtStart(), gap > 0 else { continue }
                try send("SELECT setval('\(kind.storedName)_ids', nextval('\(kind.storedName)_ids') + $1)", [gap])
            }
        }
    }
#endif
