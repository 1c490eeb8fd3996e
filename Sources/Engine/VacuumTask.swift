import Basics
import EventLoop

/// Has the storage free the rows that claims leave behind. PostgreSQL would do so by itself only once a minute, by when a
/// campaign has left millions.
@Loop
final class VacuumTask {
    static let claimsEachRun: Int = 100_000
    /// It rests this many times as long as it took.
    private static let restFactor: Int = 5

    private let storage: any Storage
    private let worker: Worker
    private let clock: any Clock
    private var faults: FaultLog
    private var claims: Int = 0
    /// An uptime. Nil while it runs.
    private var restsUntil: TimeSpan? = .zero

    init(storage: any Storage, worker: Worker, clock: any Clock, logger: Logger) {
        self.storage = storage
        self.worker = worker
        self.clock = clock
        faults = FaultLog("cannot vacuum the queue's tables", to: logger)
    }

    func note(_ changes: Changes) {
        for pushes in changes.claimed.values { claims += pushes.count }
        guard claims >= Self.claimsEachRun, let restsUntil, clock.uptime >= restsUntil else { return }
        claims = 0
        self.restsUntil = nil
        let start: TimeSpan = clock.uptime
        worker.start { [storage] in
            Result(catching: storage.vacuum)
        } then: { [self] result in
            if case .failure(let error) = result { faults.note(error, now: clock.now) }
            self.restsUntil = clock.uptime + (clock.uptime - start) * Self.restFactor
        }
    }
}
