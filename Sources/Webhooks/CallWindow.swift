import Basics

/// How many calls one receiver may have in flight: a sliding window that adapts to the receiver.
///
/// The window grows by one with each prompt success while events wait, so it doubles in a round trip. A slow success
/// takes one away, which keeps a receiver that answers in turn from running into the time-out. A failure halves it.
/// After a run of failures the receiver counts as down, and gets one call at a time, with a back-off between them.
struct CallWindow {
    static let sizes: ClosedRange<Int> = 8...128
    /// An answer that takes longer suggests that calls are queueing at the receiver.
    static let promptAnswer: TimeSpan = .seconds(2)
    /// The receiver is down after this many failures in a row.
    static let failureLimit: Int = 8
    /// After a pause this long, the size says nothing about the receiver any more.
    static let idleLimit: TimeSpan = .seconds(10)

    private(set) var size: Int = CallWindow.sizes.lowerBound
    private(set) var inFlight: Int = 0
    private(set) var failuresInARow: Int = 0
    /// The uptime before which no call may start.
    private(set) var opensAt: TimeSpan = .zero
    /// How often a receiver that is down has been waited for. Calls that fail together count once.
    private var pauses: Int = 0
    /// What the receiver itself has asked for, which a success does not end.
    private var restsUntil: TimeSpan = .zero
    private var lastSuccessAt: TimeSpan = .zero

    /// How many more calls may start, from `opensAt` on.
    var room: Int { max(0, (isDown ? 1 : size) - inFlight) }

    private var isDown: Bool { failuresInARow >= Self.failureLimit }

    mutating func shrinkIfIdle(now: TimeSpan) {
        if now - lastSuccessAt >= Self.idleLimit { size = Self.sizes.lowerBound }
    }

    mutating func callStarted() { inFlight += 1 }

    /// `hasBacklog` says that more events were due than there was room for. Without that, a larger window is untested.
    mutating func callSucceeded(after duration: TimeSpan, hasBacklog: Bool, now: TimeSpan) {
        inFlight -= 1
        failuresInARow = 0
        pauses = 0
        opensAt = restsUntil
        lastSuccessAt = now
        if duration > Self.promptAnswer {
            size = max(size - 1, Self.sizes.lowerBound)
        } else if hasBacklog {
            size = min(size + 1, Self.sizes.upperBound)
        }
    }

    mutating func callFailed(backoff: Backoff, now: TimeSpan) {
        inFlight -= 1
        failuresInARow += 1
        size = max(size / 2, Self.sizes.lowerBound)
        guard isDown, inFlight == 0 else { return }
        pauses += 1
        opensAt = max(restsUntil, now + backoff.capped(at: .minutes(1)).delay(afterFailures: pauses, jitter: 0))
    }

    mutating func rest(until time: TimeSpan) {
        restsUntil = max(restsUntil, time)
        opensAt = max(opensAt, time)
    }
}
