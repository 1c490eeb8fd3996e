import Basics
import Model

/// Notifications, their requests and their idempotency keys, and broadcast channels.
package protocol NotificationWriting: AnyObject {
    /// Those that exist, in any order. It locks the rows that no other node holds, and gives the rest too.
    func takeNotifications(_ ids: [NotificationID]) throws -> Deferred<[StoredNotification]>
    func add(_ notifications: [NotificationRecord]) throws
    /// Of one that another node holds, it keeps what has changed since it was taken, for a holder to save.
    func save(_ notifications: [NotificationRecord], now: Timestamp) throws
    /// Adds what other nodes have changed since these were taken.
    func catchUp(_ records: [NotificationRecord]) throws -> [NotificationRecord]
    func add(_ requests: [StoredRequest]) throws
    /// For each key, the last use that is later than `since`. That is a day before `now`.
    func idempotencyRecords(of keys: [(app: AppID, key: [UInt8])], since: Timestamp, now: Timestamp) throws -> Deferred<
        [IdempotencyRecord?]
    >
    func add(_ records: [IdempotencyRecord]) throws
    func add(_ channel: BroadcastChannel, app: AppID) throws
    func removeChannel(_ id: ChannelID, app: AppID) throws
}

package protocol NotificationReading: AnyObject {
    func notifications(_ ids: [NotificationID], app: AppID) throws -> [Notification]
    func notificationCandidates(_ query: NotificationQuery, ids: Range<Int>, app: AppID, limit: Int) throws
        -> [Candidate]
    func summaries(of ids: [NotificationID], app: AppID) throws -> [RequestSummary]
    func channel(_ id: ChannelID, app: AppID) throws -> BroadcastChannel?
    /// Newest first.
    func channels(before: Int, app: AppID, limit: Int) throws -> [(number: Int, channel: BroadcastChannel)]
}
