import Basics
import Model

/// Holds a notification to its `rate`, by the generic cell rate algorithm (GCRA). It judges each push as it is about to
/// leave, so the rate also holds for retries, and for what has piled up during an outage. Times are in microseconds.
package struct Pacer: Equatable, Sendable {
    /// Timers are late, so the pushes of this much time may leave together.
    private static let tolerance: Int = 100_000
    /// A paced audience is read this far ahead of its sending.
    static let lookAhead: TimeSpan = .seconds(10)

    /// GCRA's theoretical arrival time: when the next push may leave.
    package private(set) var spentUntil: Int
    /// The latest time that a waiting push has been told to come again. The next one is told a later time.
    package private(set) var bookedUntil: Int

    package init(spentUntil: Int = 0, bookedUntil: Int = 0) {
        self.spentUntil = spentUntil
        self.bookedUntil = bookedUntil
    }

    var lastTurn: Timestamp { Timestamp(milliseconds: bookedUntil / 1000) }
    /// When the waiting pushes will be running low.
    var nextReading: Timestamp { lastTurn - Self.lookAhead }

    /// Nil when the push may leave now; otherwise when it should come again.
    package mutating func delay(rate: Int, now: Timestamp) -> Timestamp? {
        let now: Int = now.milliseconds * 1000
        let interval: Int = Self.interval(at: rate)
        guard spentUntil > now + Self.tolerance else {
            spentUntil = max(spentUntil, now) + interval
            return nil
        }
        bookedUntil = max(bookedUntil + interval, spentUntil)
        return Timestamp(milliseconds: (bookedUntil + 999) / 1000)
    }

    /// While nothing was sent, turns went by unused. Gives the next of them if a push that had it would have expired by now, and
    /// otherwise nil: the pace then goes on from the present.
    mutating func takeMissedTurn(rate: Int, from start: Timestamp, lifetime: Lifetime, now: Timestamp) -> Timestamp? {
        let turn: Int = max(spentUntil, bookedUntil, start.milliseconds * 1000)
        let time = Timestamp(milliseconds: turn / 1000)
        guard lifetime.deadline(from: time) <= now else { return nil }
        bookedUntil = turn + Self.interval(at: rate)
        return time
    }

    /// It starts afresh if it was last used by a clock that was ahead.
    func corrected(now: Timestamp) -> Pacer {
        spentUntil / 1000 > (now + ClockWatch.tolerance).milliseconds
            ? Pacer(spentUntil: now.milliseconds * 1000) : self
    }

    private static func interval(at rate: Int) -> Int { (1_000_000 + rate - 1) / rate }
}
