import Basics

/// Holds a notification to its `rate`. It judges each push as it is about to leave, so the rate also holds for
/// retries, and for what has piled up during an outage. Times are in microseconds.
package struct Pacer: Equatable, Sendable {
    /// Timers are late, so the pushes of this much time may leave together.
    private static let tolerance: Int = 100_000

    /// When the pushes let through so far would have ended, had they been evenly spaced.
    package private(set) var spentUntil: Int
    /// The last turn given to a push that has to wait.
    package private(set) var bookedUntil: Int

    package init(spentUntil: Int = 0, bookedUntil: Int = 0) {
        self.spentUntil = spentUntil
        self.bookedUntil = bookedUntil
    }

    /// Nil when the push may leave now; otherwise when it should come again.
    package mutating func delay(rate: Int, now: Timestamp) -> Timestamp? {
        let (now, interval) = (now.milliseconds * 1000, (1_000_000 + rate - 1) / rate)
        guard spentUntil > now + Self.tolerance else {
            spentUntil = max(spentUntil, now) + interval
            return nil
        }
        let turn = max(bookedUntil + interval, spentUntil)
        bookedUntil = turn
        return Timestamp(milliseconds: (turn + 999) / 1000)
    }
}
