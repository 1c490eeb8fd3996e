import Basics
import Model

/// Takes a user's traces out of what other features store.
package protocol ErasureWriting: ErasureSource {
    /// Saves the requests' messages and audiences.
    func save(_ requests: [StoredRequest]) throws
    /// Notes that the log does not show everyone whom these notifications name, so that erasure must read their requests.
    func markUnlogged(_ ids: [NotificationID]) throws
    /// Removes a notification's pushes to these tokens, where they are not registered.
    func takeQueued(of id: NotificationID, to tokens: [DeviceToken]) throws -> Deferred<[QueuedPush]>
    /// Locks and returns all of a fan-out's parts that have names.
    func lockNamedParts(of id: NotificationID) throws -> Deferred<[FanOutPart]>
    /// Takes the token and the user out of these entries.
    func blankLogEntries(_ ids: [Int]) throws
    func removeLabels(of ids: [NotificationID]) throws
    func add(_ names: [FilterName]) throws
    /// Takes a user out of the scheduled users, the filters' names, the opt-outs that wait, and the audit log's subjects.
    func forgetMentions(of user: Name, app: AppID) throws
    /// Notes under her pseudonym that a user is being erased, so that restoring a backup can do it again.
    func noteErasure(of pseudonym: Int, app: AppID, now: Timestamp) throws
    /// Takes the user and the tokens out of the bindings that have ended, and the user out of the former tokens.
    func blankHistory(user: Name, tokens: [DeviceToken], app: AppID) throws
}

/// What readers and writers alike ask about erasures.
package protocol ErasureSource: AnyObject {
    /// When each of these users, given by their pseudonyms, was last erased. It leaves out the others.
    func erasureTimes(of pseudonyms: [Int], app: AppID) throws -> [Int: Timestamp]
}

package protocol ErasureReading: ErasureSource {
    func traces(of user: Name, app: AppID) throws -> UserTraces
    /// Oldest first.
    func auditEntries(about user: Name, app: AppID) throws -> [AuditEntry]
    /// The notifications whose `where` has one of these ids of users or devices.
    func notifications(filteringBy names: [String], app: AppID) throws -> [NotificationID]
    /// Where pushes to these devices wait. It reads the app's whole queue, which has no index by device.
    func queuePlaces(of devices: [DeviceID], app: AppID) throws -> [QueuePlace]
    /// The notifications that are unfinished, or have been marked by `markUnlogged`.
    func notificationsNotWhollyLogged(app: AppID) throws -> [NotificationID]
}

extension ErasureSource {
    /// When each of these users was last erased. Users who never were are left out.
    func erasureTimes(of users: [Name], _ pseudonyms: Pseudonyms, app: AppID) throws -> [Name: Timestamp] {
        let keys: [Int] = users.map(pseudonyms.of)
        let times: [Int: Timestamp] = try erasureTimes(of: keys, app: app)
        return Dictionary(
            zip(users, keys).compactMap { user, key in times[key].map { (user, $0) } }, uniquingKeysWith: max)
    }
}
