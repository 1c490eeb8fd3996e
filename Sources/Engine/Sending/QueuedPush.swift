import Basics
import Model

/// One life of one node. Its claims end with it.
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
    package var firstDue: Timestamp
    package var expiresAt: Timestamp
    package var binding: Binding?
    /// Only when there is no binding.
    package var token: DeviceToken?
    package var report = Report()
    /// Whether only the audience's topics reached its device.
    package var isByTopic: Bool = false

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

/// The latest push with one `collapse_id` that has left for one recipient.
package struct CollapseMark: Sendable {
    package struct Key: Hashable, Sendable {
        /// A digest of the app and the `collapse_id`.
        package let collapse: Int
        /// A device's id, or for a token that is not registered, a negative digest of it.
        package let recipient: Int

        package init(collapse: Int, recipient: Int) {
            self.collapse = collapse
            self.recipient = recipient
        }
    }

    package let key: Key
    package let app: AppID
    package let due: Timestamp
    package let notification: NotificationID
    package let push: Int
    /// Whether that push is still claimed, and so may not have left after all. It is not stored.
    package var isClaimed: Bool = false

    package init(key: Key, app: AppID, due: Timestamp, notification: NotificationID, push: Int) {
        self.app = app
        self.key = key
        self.due = due
        self.notification = notification
        self.push = push
    }
}
