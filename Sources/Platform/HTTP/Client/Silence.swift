import Basics
import Networking

/// A time in which a server answers no request. Its first answer ends it. Times are uptimes.
///
/// Meanwhile single requests go as probes, at a steady pace and without waiting for each other. So few requests are
/// lost to the silence, and its end is noticed at the next probe and not at the next time-out.
struct Silence {
    /// When nothing has been lost for this long there is nothing to send, and no way to tell whether it goes on.
    private static let life: TimeSpan = .minutes(5)

    /// How the last request was lost.
    private(set) var cause: NetworkError
    private(set) var lapsesAt: TimeSpan
    private(set) var nextProbe: TimeSpan
    private let probeInterval: TimeSpan

    init(cause: NetworkError, backoff: Backoff, now: TimeSpan) {
        self.cause = cause
        lapsesAt = now + Self.life
        nextProbe = now
        probeInterval = min(backoff.initial, .seconds(1))
    }

    mutating func lostRequest(to cause: NetworkError, now: TimeSpan) {
        self.cause = cause
        lapsesAt = now + Self.life
    }

    mutating func sentProbe(now: TimeSpan) { nextProbe = now + probeInterval }

    /// How many requests may be sent now.
    func allowance(now: TimeSpan) -> Int { now >= nextProbe ? 1 : 0 }
}
