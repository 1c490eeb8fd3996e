import Basics
import Model

/// One round between a dispatcher and the store, done in the order of these fields.
package struct Turn: Sendable {
    package let now: Timestamp
    package var settlements: [(lane: Lane, settled: [Settlement])] = []
    /// Whether to do what `Changes.nextChore` announced: starting what is scheduled, and ending what nobody has
    /// claimed.
    package var doesChores: Bool = false
    /// The apps for which to read one more stretch of a large audience into the queue.
    package var expansions: [String] = []
    /// How many recipients one stretch has.
    package var stretchLength: Int = 1000
    /// A limit of zero only asks when the lane's next push is due.
    package var claims: [(lane: Lane, limit: Int)] = []

    package init(now: Timestamp) { self.now = now }

    package var isEmpty: Bool { settlements.isEmpty && !doesChores && expansions.isEmpty && claims.isEmpty }
}

package struct Claimed: Sendable {
    package var pushes: [Push] = []
    /// When the first of those left in the lane is due.
    package var nextDue: Timestamp?

    package init() {}
}

/// What a commit changed, for those who would otherwise poll.
package struct Changes: Sendable {
    /// Lanes that gained pushes, and when the earliest of them is due.
    package var due: [Lane: Timestamp] = [:]
    /// Apps that have an audience still to read.
    package var expanding: Set<String> = []
    package var nextChore: Timestamp?
    package var withdrawals: Withdrawals = Withdrawals()
    package var finished: [NotificationID] = []
    /// Webhooks that have new events.
    package var hooks: Set<String> = []
    /// What this node has logged.
    package var logged: [(app: String, tally: Tally)] = []

    package init() {}
}

/// What has changed under pushes that may already be claimed. Those not yet sent must go back to be checked again.
package struct Withdrawals: Sendable {
    package var devices: Set<DeviceID> = []
    package var notifications: Set<NotificationID> = []

    package init() {}

    package var isEmpty: Bool { devices.isEmpty && notifications.isEmpty }

    package func affects(_ push: Push) -> Bool {
        notifications.contains(push.notification) || push.binding.map { devices.contains($0.device) } == true
    }

    package mutating func formUnion(_ other: Withdrawals) {
        devices.formUnion(other.devices)
        notifications.formUnion(other.notifications)
    }
}
