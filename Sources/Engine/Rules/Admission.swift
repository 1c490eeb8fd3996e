import Basics
import Cryptography
import Model

/// May this push leave now? Every push is judged here as it is claimed: before its first attempt, before each retry, and
/// again whenever something changes under it.
enum Admission {
    enum Decision: Equatable {
        case send
        /// It goes back to the queue until then.
        case hold(until: Timestamp)
        case end(Delivery.Status, because: Reason)
    }

    /// All that is known about a push, apart from the push itself.
    struct Facts {
        /// Nil when the stored request cannot be read.
        var message: Message?
        var isCancelled: Bool = false
        /// When its notification started.
        var start: Timestamp
        /// Nil for a token that is not registered, and for a device that has been deleted.
        var device: Recipient?
        /// The latest push with the same `collapse_id` that has left for this recipient.
        var collapseMark: CollapseMark?
    }

    /// How soon to come again when another node is using a notification's pacer.
    private static let pacerWait: TimeSpan = .milliseconds(50)

    /// `pacer` is the notification's, and nil if it has no `rate` or another node holds it. The rate is checked last,
    /// because passing it uses up a turn.
    static func decide(_ push: QueuedPush, _ facts: Facts, pacer: inout Pacer?, now: Timestamp) -> Decision {
        if facts.isCancelled { return .end(.cancelled, because: .cancelled) }
        if let binding = push.binding {
            guard let device = facts.device else { return .end(.cancelled, because: .deviceDeleted) }
            if binding.version < device.ownerVersion { return .end(.cancelled, because: .userChanged) }
        }
        if push.expiresAt <= now { return .end(.expired, because: .expired) }
        guard let message = facts.message else { return .end(.failed, because: .unreadable) }
        if let mark = facts.collapseMark,
            (mark.due, mark.notification.number) > (nominalDue(of: push, facts), push.notification.number)
        {
            return .end(.cancelled, because: .superseded)
        }
        if message.isSealed, facts.device?.publicKey == nil { return .end(.skipped, because: .noPublicKey) }
        if let rate = message.rate {
            guard pacer != nil else { return .hold(until: now + pacerWait) }
            if let turn = pacer?.delay(rate: rate, now: now) { return .hold(until: turn) }
        }
        return .send
    }

    /// When its sender meant it to leave, which decides whether it is older or newer than another. A turn under a `rate`
    /// does not make old text new.
    static func nominalDue(of push: QueuedPush, _ facts: Facts) -> Timestamp {
        facts.message?.rate == nil ? push.firstDue : facts.start
    }

    /// A push that has not been tried falls due only at the end of its hold, so its time to live starts then.
    static func held(_ push: QueuedPush, until time: Timestamp, lifetime: Lifetime) -> QueuedPush {
        var held: QueuedPush = push
        held.due = time
        if !push.queue.lane.kind.isSecondTry { held.queue.lane.kind = .deferred }
        if push.report.attempts == 0 {
            held.firstDue = time
            held.expiresAt = lifetime.deadline(from: time)
        }
        return held
    }
}

extension CollapseMark.Key {
    /// The part that all of a message's pushes share.
    static func digest(ofCollapseID id: String, app: AppID) -> Int { digest(of: "\(app) \(id)") }

    init(collapse: Int, of push: QueuedPush) {
        self.init(
            collapse: collapse, recipient: push.binding?.device.number ?? ~Self.digest(of: push.token?.text ?? ""))
    }

    /// 63 bits of SHA-256.
    private static func digest(of text: String) -> Int {
        Digest(of: text).prefix(8).reduce(0) { $0 << 8 | Int($1) } & .max
    }
}
