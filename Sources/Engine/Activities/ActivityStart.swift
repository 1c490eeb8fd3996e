import Basics
import Model

/// A Live Activity that is being started for one user. Her phone makes the activity's own token only once the start has
/// arrived, so an update that comes sooner has to wait for it.
///
///     start is queued ── Apple accepts it ── ten minutes ──┤ updates no longer wait
package struct ActivityStart: Sendable {
    /// An update or an end that waits.
    package struct Waiter: Equatable, Sendable {
        package let push: Int
        package let notification: NotificationID
        package let due: Timestamp
        /// Together with the ids, the expiry locates the push in the queue.
        package let expiresAt: Timestamp
        package let isEnd: Bool

        package init(push: Int, notification: NotificationID, due: Timestamp, expiresAt: Timestamp, isEnd: Bool) {
            self.push = push
            self.notification = notification
            self.due = due
            self.expiresAt = expiresAt
            self.isEnd = isEnd
        }

        var place: QueuePlace { QueuePlace(notification: notification, expiresAt: expiresAt, push: push) }

        /// An end wins over any update. Otherwise the later waiter wins.
        func supersedes(_ other: Waiter) -> Bool {
            isEnd == other.isEnd ? (due, notification.number) > (other.due, other.notification.number) : isEnd
        }
    }

    private static let window: TimeSpan = .minutes(10)

    /// A digest of the app, the user and the activity's name. A key without a user stands for all the users whom a large audience's fan-out
    /// has not yet reached.
    package let key: Int
    package let notification: NotificationID
    package var isAccepted: Bool = false
    /// Until Apple accepts the start, this is only the time after which retention may remove the record.
    package var closesAt: Timestamp
    /// The only waiting push that may be sent. It supersedes the others.
    package var waiter: Waiter?

    package init(key: Int, notification: NotificationID, closesAt: Timestamp) {
        self.key = key
        self.notification = notification
        self.closesAt = closesAt
    }

    init(key: Int, of notification: NotificationID, expiringAt expiry: Timestamp) {
        self.init(key: key, notification: notification, closesAt: expiry + Self.window)
    }

    mutating func accept(now: Timestamp) {
        isAccepted = true
        closesAt = now + Self.window
    }

    /// `isSending` says whether the start's notification is unfinished.
    func isOpen(isSending: Bool, now: Timestamp) -> Bool { isAccepted ? now < closesAt : isSending }

    /// When to check a waiting push again. Registering the token wakes the push anyway, so these ever rarer checks serve only to notice a
    /// start that has failed.
    func nextLook(waitingSince: Timestamp, now: Timestamp) -> Timestamp {
        let time: Timestamp = now + min(max(now - waitingSince, .seconds(1)), .minutes(1))
        return isAccepted ? min(time, closesAt) : time
    }
}

/// The starts of Live Activities, and the pushes that wait for them.
package protocol ActivityWriting: AnyObject {
    /// Locks the keys, and gives the starts that exist, in any order.
    func lockActivityStarts(_ keys: [Int]) throws -> Deferred<[ActivityStart]>
    func save(_ starts: [ActivityStart]) throws
}

extension Pseudonyms {
    /// The key of the `ActivityStart` for this message and device. Nil unless the message starts a named activity and the device has a
    /// user.
    func ofActivity(startedBy message: Message, on device: Recipient, app: AppID) -> Int? {
        guard message.pushType == .liveActivity, let activity = message.startedActivity,
            let user = device.addressee?.device.user
        else { return nil }
        return of(activity: activity, user: user, app: app)
    }
}
