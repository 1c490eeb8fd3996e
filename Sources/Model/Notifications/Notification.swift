import Basics
import JSON

/// How an accepted request stands.
package struct Notification: Equatable, Sendable {
    package enum Status: String, Vocabulary { case scheduled, sending, done, cancelled }

    package let id: NotificationID
    package let createdAt: Timestamp
    package var status: Status = .sending
    package var counts: Counts = Counts()
    /// When a scheduled one starts, or started.
    package var scheduledFor: Timestamp?
    /// Set once every recipient has an outcome.
    package var finishedAt: Timestamp?
    package var label: Name?
    /// How many devices have reported it received, and opened.
    package var received: Int = 0
    package var opened: Int = 0
    package var rejected: [RejectedToken] = []

    package init(id: NotificationID, createdAt: Timestamp) {
        self.id = id
        self.createdAt = createdAt
    }
}

package struct Counts: Equatable, Sendable {
    package var queued: Int = 0
    package var accepted: Int = 0
    package var failed: Int = 0
    package var expired: Int = 0
    package var cancelled: Int = 0
    package var skipped: Int = 0

    package init() {}

    package var total: Int { queued + accepted + failed + expired + cancelled + skipped }

    package subscript(status: Delivery.Status) -> Int {
        get {
            switch status {
            case .queued: queued
            case .accepted: accepted
            case .failed: failed
            case .expired: expired
            case .cancelled: cancelled
            case .skipped: skipped
            }
        }
        set {
            switch status {
            case .queued: queued = newValue
            case .accepted: accepted = newValue
            case .failed: failed = newValue
            case .expired: expired = newValue
            case .cancelled: cancelled = newValue
            case .skipped: skipped = newValue
            }
        }
    }
}
