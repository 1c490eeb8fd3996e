import Basics
import Model

/// One run of one node, from start to stop. Its claims end with it.
package struct Claimant: Equatable, Sendable {
    package let number: Int

    package init(number: Int) { self.number = number }
}

/// A delivery without an outcome. It is either in the queue or claimed, never both.
package struct QueuedPush: Sendable {
    package let id: Int
    package let notification: NotificationID
    package var queue: QueueID
    /// When it may next leave.
    package var due: Timestamp
    /// The time from which the push's lateness counts.
    package var firstDue: Timestamp
    package var expiresAt: Timestamp
    package var binding: Binding?
    /// Only when there is no binding.
    package var token: DeviceToken?
    package var report = Report()
    /// Whether only the audience's topics reached its device.
    package var isByTopic: Bool = false
    /// What the clock showed when it was queued or claimed. It is stored with the queue, and not read back.
    package var queuedAt: Timestamp = .distantPast

    package init(id: Int, notification: NotificationID, queue: QueueID, due: Timestamp, expiresAt: Timestamp) {
        self.id = id
        self.notification = notification
        self.queue = queue
        self.due = due
        firstDue = due
        self.expiresAt = expiresAt
    }
}

/// The first push of a queue.
package struct QueueHead: Sendable {
    package let queue: QueueID
    package let due: Timestamp
    package let firstDue: Timestamp

    package init(queue: QueueID, due: Timestamp, firstDue: Timestamp) {
        self.queue = queue
        self.due = due
        self.firstDue = firstDue
    }
}

/// What it takes to find one push in the queue by its index.
package struct QueuePlace: Sendable {
    package let notification: NotificationID
    package let expiresAt: Timestamp
    package let push: Int

    package init(notification: NotificationID, expiresAt: Timestamp, push: Int) {
        self.notification = notification
        self.expiresAt = expiresAt
        self.push = push
    }
}
