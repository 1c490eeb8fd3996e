#if Postgres
    import Basics
    import Engine
    import EventLoop
    import Synchronization

    /// Frees the rows that claims leave behind. The server would do so by itself only once a minute, by when a campaign has left
    /// millions.
    @Loop
    final class VacuumTask {
        static let claimsEachRun: Int = 100_000
        /// It rests this many times as long as it took.
        private static let restFactor: Int = 5

        let worker = Worker(name: "vacuum")
        private let server: Server
        private nonisolated let vacuumedUpTo = Atomic(0)
        private var claims: Int = 0
        /// An uptime. Nil while it runs.
        private var restsUntil: TimeSpan? = .zero
        private var faults: FaultLog?

        nonisolated init(on server: Server) { self.server = server }

        func report(to logger: Logger) { faults = FaultLog("cannot vacuum the queue's tables", to: logger) }

        func note(claims count: Int) {
            let clock = SystemClock()
            claims += count
            guard claims >= Self.claimsEachRun, let restsUntil, clock.uptime >= restsUntil else { return }
            claims = 0
            self.restsUntil = nil
            let start: TimeSpan = clock.uptime
            worker.start { [self] in
                Result(catching: vacuum)
            } then: { [self] result in
                if case .failure(let error) = result { faults?.note(error, now: clock.now) }
                self.restsUntil = clock.uptime + (clock.uptime - start) * Self.restFactor
            }
        }

        /// While the oldest snapshot is the one that stood the last time, as during a backup, it could free nothing. Of another role's
        /// session little is shown, but it has a role, which the server's own workers lack.
        /// Shrinking a table needs a moment when nobody uses it, so that is left to the server's own vacuum.
        private nonisolated func vacuum() throws {
            let pipeline: Pipeline = try Connection(to: server, patience: .hours(1)).pipeline()
            let horizon: Int = try pipeline.number(
                """
                (SELECT min(CAST(CAST(backend_xmin AS text) AS bigint)) FROM pg_stat_activity
                WHERE datname = current_database() AND usesysid IS NOT NULL)
                """)
            guard vacuumedUpTo.exchange(horizon, ordering: .relaxed) != horizon else { return }
            try pipeline.execute(
                "VACUUM (SKIP_LOCKED, TRUNCATE false) claims, queue, queue_depths, fan_out_parts, notification_deltas")
        }
    }
#endif
