import Basics
import Model

/// When a push is too late. However a send was timed, that counts from `firstDue`: the time that its sender meant, or the end of
/// a wait that the sender asked for.
enum Lateness {
    /// Nil while it may still leave. A local time suits only its hour, so only a sender's own limit lets retries go on past that.
    static func ending(of push: QueuedPush, message: Message?, now: Timestamp) -> (Delivery.Status, Reason)? {
        if push.expiresAt <= now { return (.expired, .expired) }
        guard now - push.firstDue > Timing.grace, let message, message.timing.isLocal,
            push.report.attempts == 0 || message.lifetime == .unspecified
        else { return nil }
        return (.skipped, .localTimePassed)
    }

    /// Takes out of a push's times what a wrong clock has put into them.
    static func correct(
        _ push: inout QueuedPush, _ facts: Admission.Facts, meantAt: @autoclosure () -> Timestamp, at time: ClockReading
    ) {
        if push.firstDue > time.now {
            // They were worked out by a clock that was ahead.
            push.firstDue = isDueAtItsLocalTime(facts) ? meantAt() : max(time.now, meantAt())
            push.expiresAt = (facts.message?.lifetime ?? .unspecified).deadline(from: push.firstDue)
        } else if let jump = time.jump, push.firstDue <= time.trusted, push.firstDue < jump.landing {
            // It was due before the jump, which must not age it. It is moved only once.
            push.firstDue = max(push.firstDue + jump.size, jump.landing)
            push.expiresAt = push.expiresAt + jump.size
        }
    }

    /// Then no reading of a clock has a part in when it is due: neither its acceptance, nor a turn, nor quiet hours.
    private static func isDueAtItsLocalTime(_ facts: Admission.Facts) -> Bool {
        guard let message = facts.message, message.timing.isLocal, message.rate == nil else { return false }
        return facts.personRules?.purpose?.quietHours(for: facts.device?.person) == nil
    }
}
