import Basics
import Glibc

/// Time and timers, passed in so that tests can move them by hand.
@Loop
package protocol Clock: Sendable {
    var now: Timestamp { get }
    /// Never jumps, so it is the one for time-outs.
    var uptime: TimeSpan { get }
    @discardableResult
    func after(_ delay: TimeSpan, _ work: @escaping @Loop () -> Void) -> Timer
}

package struct SystemClock: Clock {
    package nonisolated init() {}

    package var now: Timestamp { .now() }

    package var uptime: TimeSpan {
        var time = timespec()
        clock_gettime(CLOCK_BOOTTIME, &time)  // Counts a suspension too, as a provider token's age must.
        return .milliseconds(time.tv_sec * 1000 + time.tv_nsec / 1_000_000)
    }

    @discardableResult
    package func after(_ delay: TimeSpan, _ work: @escaping @Loop () -> Void) -> Timer {
        Reactor.shared.timers.add(at: uptime + max(delay, .milliseconds(1)), work)
    }
}

extension Clock {
    package func sleep(for delay: TimeSpan) async {
        await withCheckedContinuation { continuation in _ = after(delay) { continuation.resume() } }
    }
}
