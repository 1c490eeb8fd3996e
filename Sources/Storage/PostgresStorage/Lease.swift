#if Postgres
    import Engine
    import Synchronization

    /// This process's row in `nodes`. Claims that carry its id count for as long as the row is renewed. Leases go by the
    /// server's clock, so the nodes' clocks need not agree for them.
    final class Lease: Sendable {
        private static let length: String = "interval '15 seconds'"

        /// It stays the same while the process lives.
        let process: Int = .random(in: 1 ... .max)
        private let id: Mutex<Int> = Mutex(0)

        var claimant: Claimant { Claimant(number: id.withLock(\.self)) }
        /// Writers go by this name, so that other nodes can end their transactions if the process freezes.
        var applicationName: String { "martlet node \(process)" }

        /// Returns false when the lease had run out. There is then a new one, and the old claims are for anyone to take.
        func renew(through connection: Connection) throws -> Bool {
            let sql: String = "UPDATE nodes SET alive_until = clock_timestamp() + \(Self.length) WHERE id = $1"
            guard try connection.result(sql, [claimant.number], \.changedRows).get() == 0 else { return true }
            try replace(through: connection)
            return false
        }

        /// Gives up every claim, and goes on under a new id. The connection must be outside a transaction.
        func replace(through connection: Connection) throws {
            let fresh: Int = .random(in: 1 ... .max)
            try connection.send("DELETE FROM nodes WHERE id = $1", [claimant.number])
            try connection.send(
                "INSERT INTO nodes (id, process, alive_until) VALUES ($1, $2, clock_timestamp() + \(Self.length))",
                [fresh, process])
            try connection.pipeline().finish()
            id.withLock { $0 = fresh }
        }

        func end(through connection: Connection) throws {
            try connection.send("DELETE FROM nodes WHERE process = $1", [process])
            try connection.pipeline().finish()
        }
    }
#endif
