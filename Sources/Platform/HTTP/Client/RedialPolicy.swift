import Basics

/// When a pool may open its next connection. Providers block senders that redial often. Times are uptimes.
struct RedialPolicy {
    private let backoff: Backoff
    private var failures: Int = 0
    private(set) var notBefore: TimeSpan = .zero

    init(backoff: Backoff) { self.backoff = backoff }

    /// A connection that served well is replaced at once, unless it was short-lived. One that never did backs off.
    mutating func connectionEnded(wasProven: Bool, openedAt: TimeSpan, now: TimeSpan, jitter: Double) {
        failures = wasProven ? 0 : failures + 1
        notBefore =
            wasProven
            ? max(notBefore, openedAt + backoff.initial) : now + backoff.delay(afterFailures: failures, jitter: jitter)
    }
}
