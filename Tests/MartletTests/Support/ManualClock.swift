import Basics
import EventLoop

/// Time that moves only when a test moves it.
@Loop
final class ManualClock: Clock {
    private(set) var uptime = TimeSpan.hours(1)
    private var timers = TimerQueue()
    private var offset: Timestamp

    /// It starts at the real time by default, because certificates are checked against that.
    init(now: Timestamp = .now()) { offset = now + .hours(-1) }

    var now: Timestamp { offset + uptime }

    func after(_ delay: TimeSpan, _ work: @escaping @Loop () -> Void) -> Timer {
        timers.add(at: uptime + max(delay, .milliseconds(1)), work)
    }

    /// Jumps there first and then fires what is due, as after a suspension.
    func advance(by span: TimeSpan) {
        uptime = uptime + span
        while let timer = timers.popFirst(dueBy: uptime) { timer.fire() }
    }

    /// As an operator or NTP would.
    func setWallClock(by span: TimeSpan) { offset = offset + span }
}

/// One node's view of a clock that several share.
struct SkewedClock: Clock {
    let base: ManualClock
    let skew: TimeSpan

    var now: Timestamp { base.now + skew }
    var uptime: TimeSpan { base.uptime }

    func after(_ delay: TimeSpan, _ work: @escaping @Loop () -> Void) -> Timer { base.after(delay, work) }
}
