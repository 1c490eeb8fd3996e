import Basics
import Model

/// A notification's or a schedule's claim on a list. It lasts until the notification finishes or the schedule is deleted.
package struct ListUse: Sendable {
    package let app: AppID
    package let name: Name
    package var notification: NotificationID?
    package var schedule: ScheduleID?
    /// The edition that the list had when the notification started.
    package var edition: Int?
}

/// What readers and writers alike ask about lists.
package protocol ListSource: AnyObject {
    /// The app's lists in order of name: all of them, or only those in `names`.
    func lists(named names: [Name]?, app: AppID) throws -> Deferred<[UserList]>
    /// In order, from `first` on.
    func members(of edition: Int, from first: Name?, limit: Int) throws -> Deferred<[Name]>
    /// The users who are in any of the editions. A user may appear more than once.
    func members(among users: [Name], of editions: [Int]) throws -> Deferred<[Name]>
    /// The editions that a notification started with, each with its list's name.
    func editions(startedBy id: NotificationID) throws -> [Name: Int]
}

package protocol ListWriting: AnyObject {
    /// Until the commit, no other node changes which editions the app's lists have, or begins to use one.
    func lockLists(of app: AppID) throws
    /// Adds an empty edition without a name.
    func addEdition(_ edition: Int, app: AppID, now: Timestamp) throws
    /// Locks an edition and returns its size. Nil if it has been discarded.
    func lockSize(ofEdition edition: Int) throws -> Deferred<Int?>
    /// Gives how many of them were new.
    func add(members: [Name], to edition: Int, now: Timestamp) throws -> Deferred<Int>
    func setName(_ name: Name?, ofEdition edition: Int, updatedAt: Timestamp) throws
    /// Removes a user from all the app's editions, after waiting for any transaction that is adding to one.
    func removeMember(_ user: Name, app: AppID) throws
    func save(_ uses: [ListUse]) throws
    func isInUse(list name: Name, app: AppID) throws -> Deferred<Bool>
    /// Closes to further additions, and returns, the editions that have no name, no use and no change since `cutoff`.
    func discardEditions(before cutoff: Timestamp) throws -> Deferred<[(edition: Int, app: AppID)]>
    /// The edition must have no members left.
    func removeEdition(_ edition: Int) throws
}

package protocol ListReading: AnyObject {
    /// In order.
    func lists(having user: Name, app: AppID) throws -> [Name]
    /// The notifications that have started with a list, and may not have finished.
    func notificationsReadingLists(app: AppID) throws -> [NotificationID]
}
