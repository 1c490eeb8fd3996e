import Basics
import Model

/// What a commit changed, for those who would otherwise poll.
package struct Changes: Sendable {
    /// The pushes that this node has claimed, for its dispatcher to send.
    package var claimed: [Lane: [Push]] = [:]
    /// How many of each lane's pushes were held or ended instead of being claimed.
    var keptBack = LaneCounts()
    /// Queues that have pushes, and when the first is due.
    package var due: [QueueID: Timestamp] = [:]
    /// Audiences that are not yet wholly read, and when to continue reading each.
    package var fanOuts: [FanOut: Timestamp] = [:]
    /// When apps' timers are next due.
    package var timers: [AppID: Timestamp] = [:]
    /// Whether there may be work that nobody has been told of.
    package var needsSurvey: Bool = false
    package var withdrawals = Withdrawals()
    /// Apps that have been paused or resumed. An update may arrive late or twice.
    package var pauses: [AppID: AppPause] = [:]
    /// Whether this commit paused or resumed an app, so that the other nodes must be told.
    package var isPauseNew: Bool = false
    package var finished: [NotificationID] = []
    /// Webhooks that have new events.
    package var hooks: Set<String> = []
    /// Whether there are new opt-outs to count.
    var hasOptOuts: Bool = false
    /// What this node has logged.
    package var logged: [(app: String, tally: Tally)] = []

    package init() {}

    package mutating func noteTimer(of app: AppID, at time: Timestamp?) { timers[app] = earliest(timers[app], time) }

    /// Says only that there may be work to find.
    static var survey: Changes {
        var changes = Changes()
        changes.needsSurvey = true
        return changes
    }
}

/// What has changed under pushes that may already be claimed. Those not yet sent must go back to be judged again.
package struct Withdrawals: Sendable {
    package var devices: Set<DeviceID> = []
    package var notifications: Set<NotificationID> = []
    package var pushes: Set<Int> = []
    /// Fingerprints of tokens. They affect only pushes to tokens that were not registered.
    package var tokens: Set<Int> = []
    /// Digests of people's ids.
    package var people: Set<Int> = []
    /// Set when this node may have missed what the others withdrew.
    package var isEverything: Bool = false

    package init() {}

    package var isEmpty: Bool {
        !isEverything && devices.isEmpty && notifications.isEmpty && pushes.isEmpty && people.isEmpty && tokens.isEmpty
    }

    func affects(_ push: Push) -> Bool {
        isEverything || notifications.contains(push.notification) || pushes.contains(push.id)
            || push.binding.map { devices.contains($0.device) } == true
            || push.person.map(people.contains) == true
            || push.binding == nil && !tokens.isEmpty && tokens.contains(push.token.fingerprint)
    }

    mutating func formUnion(_ other: Withdrawals) {
        devices.formUnion(other.devices)
        notifications.formUnion(other.notifications)
        pushes.formUnion(other.pushes)
        people.formUnion(other.people)
        tokens.formUnion(other.tokens)
        isEverything = isEverything || other.isEverything
    }
}

extension DeviceToken {
    /// A hash of the token that is the same on every node. A collision costs only a needless withdrawal.
    var fingerprint: Int { text.utf8.suffix(24).reduce(0) { ($0 &* 1_099_511_628_211) ^ Int($1) } & .max }
}
