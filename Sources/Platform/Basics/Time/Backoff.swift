/// Waits that double. With an `initial` of 1s they are 1–1.5s, 2–3s, 4–6s … and never more than `maximum`.
package struct Backoff: Hashable, Sendable {
    package let initial: TimeSpan
    package let maximum: TimeSpan

    package init(initial: TimeSpan, maximum: TimeSpan) {
        self.initial = min(initial, maximum)
        self.maximum = maximum
    }

    package func capped(at limit: TimeSpan) -> Backoff { Backoff(initial: initial, maximum: min(maximum, limit)) }

    /// `jitter` is a random number in 0..<1. It keeps pushes that failed together from returning together.
    package func delay(afterFailures failures: Int, jitter: Double) -> TimeSpan {
        // The base stops short of the maximum, so that the longest waits are spread too.
        let ceiling = max(initial, .milliseconds(maximum.milliseconds / 3 * 2))
        let base = min(initial * (1 << min(max(failures - 1, 0), 40)), ceiling)
        return min(base + .milliseconds(Int(Double(base.milliseconds / 2) * jitter)), maximum)
    }
}
