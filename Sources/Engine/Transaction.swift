import Basics
import Model

/// A connection that writes. Everything between `begin` and `commit` happens whole or not at all, and each read sees
/// the writes before it. Each call is about a set, so that a step costs a few round trips whatever its size.
///
/// Where nodes share the database, `lock…` holds its rows until the commit, and `take…` passes over those that another
/// node holds. Lists of answers are in the order of the questions.
package protocol Transaction: DeviceSource, RequestSource, DeviceWriting, PeopleWriting, NotificationWriting,
    QueueWriting, LogWriting,
    ControlWriting, Sendable
{
    /// Whether other nodes write too, so that what was read without a lock may have changed.
    var isShared: Bool { get }

    func begin() throws
    /// `changes` is for the other nodes to hear.
    func commit(announcing changes: Changes) throws
    func rollBack()
    /// Has the commit followed by an attempt to rid the storage's own files of all that has been deleted.
    func purgeAfterCommit()
    /// Whether the last such attempt has failed, as it does while a backup is being read.
    var isPurgePending: Bool { get }
    /// Writes enough to learn whether a full disk has room again.
    func probe() throws

    /// Says that at least so many ids are about to be needed, so that they can come with the next answers.
    func expectIDs(_ kind: IDKind, count: Int) throws
    func nextID(_ kind: IDKind) throws -> Int
    /// Adds those that are new.
    func addApps(_ names: [String]) throws
}

/// What readers and writers alike ask about apps and their requests.
package protocol RequestSource: AnyObject {
    func apps() throws -> Deferred<[StoredApp]>
    /// Those that exist, in the order of their ids, ending with the one that goes over `byteLimit`. The ids are in rising order.
    func requests(_ ids: [NotificationID], with parts: StoredRequest.Parts, byteLimit: Int) throws -> Deferred<
        [StoredRequest]
    >
    /// The first push of each queue, of one app or of all.
    func queueHeads(of app: AppID?) throws -> Deferred<[QueueHead]>
}

package protocol PeopleWriting: AnyObject {
    /// Those who have a record, in any order.
    func lockPeople(_ users: [Name], app: AppID) throws -> Deferred<[StoredPerson]>
    /// It is a conflict if another node has added one of them meanwhile.
    func add(_ people: [StoredPerson]) throws
    func addUnlessKnown(_ people: [StoredPerson]) throws
    func save(_ people: [StoredPerson]) throws
    func setBadges(_ badges: [PersonID: Int], app: AppID, now: Timestamp) throws
    /// Removes their ledgers, and the records of those who are users.
    func forget(_ people: [PersonID], app: AppID) throws

    /// Locked. A ledger that has never been saved is new, and one that another node holds is nil.
    func takeAccounts(_ keys: [Account.Key]) throws -> Deferred<[Account?]>
    func save(_ ledgers: [StoredLedger]) throws
    func add(_ entries: [StoredLedgerEntry]) throws
    /// The next in the order of their ids, locked.
    func takeLedgers(after id: Int, limit: Int) throws -> Deferred<[(app: AppID, ledger: Ledger)]>
    func removeLedgers(_ ids: [Int]) throws
}

package protocol NotificationWriting: AnyObject {
    /// Those that exist, in any order. It locks the rows that no other node holds, and gives the rest too.
    func takeNotifications(_ ids: [NotificationID]) throws -> Deferred<[StoredNotification]>
    /// Those whose `wakeAt` has come, earliest first, and then those that other nodes have left to be saved. They are locked.
    func takeAwakeNotifications(app: AppID, now: Timestamp, limit: Int) throws -> Deferred<[NotificationID]>
    /// For these apps or for all, the earliest time at which there is a notification or a schedule to take.
    func nextTimers(of apps: [AppID]?) throws -> Deferred<[AppID: Timestamp]>
    func add(_ notifications: [NotificationRecord]) throws
    /// Of one that another node holds, it keeps what has changed since it was taken, for a holder to save.
    func save(_ notifications: [NotificationRecord], now: Timestamp) throws
    /// Adds what other nodes have changed since these were taken.
    func catchUp(_ records: [NotificationRecord]) throws -> [NotificationRecord]
    /// With their requests, and all else that is kept for them but receipts, ledger entries and the log.
    func removeNotifications(_ ids: [NotificationID]) throws

    func add(_ requests: [StoredRequest]) throws
    /// Their messages and their audiences.
    func save(_ requests: [StoredRequest]) throws
    /// Notes that the log does not show all whom these name, so that erasure must read them.
    func markUnlogged(_ ids: [NotificationID]) throws

    /// For each key, the last use that is later than `since`. That is at most a day before `now`.
    func idempotencyRecords(of keys: [(app: AppID, key: [UInt8])], since: Timestamp, now: Timestamp) throws -> Deferred<
        [IdempotencyRecord?]
    >
    func add(_ records: [IdempotencyRecord]) throws

    /// Earliest first, ending with the one that goes over `byteLimit`.
    func takeDueSchedules(app: AppID, now: Timestamp, limit: Int, byteLimit: Int) throws -> Deferred<[ScheduleRecord]>
    func lockSchedules(_ ids: [ScheduleID], app: AppID) throws -> Deferred<[ScheduleRecord]>
    func add(_ schedule: ScheduleRecord) throws
    /// All but their requests.
    func save(_ schedules: [ScheduleRecord]) throws
    func replaceRequest(of schedule: ScheduleRecord) throws
    func removeSchedules(_ ids: [ScheduleID]) throws

    func add(_ channel: BroadcastChannel, app: AppID) throws
    func removeChannel(_ id: ChannelID, app: AppID) throws
}

package protocol QueueWriting: AnyObject {
    var claimant: Claimant { get }

    func enqueue(_ pushes: [QueuedPush]) throws
    /// Removes the first pushes of a queue that are due, and says when the first of the rest is.
    func takeDue(from queue: QueueID, now: Timestamp, limit: Int) throws -> Deferred<
        (pushes: [QueuedPush], nextDue: Timestamp?)
    >
    /// Removes a notification's pushes that expire by `time`, and says when the first of the rest does.
    func takeExpiring(of id: NotificationID, by time: Timestamp, limit: Int) throws -> Deferred<
        (pushes: [QueuedPush], nextExpiry: Timestamp?)
    >
    /// Removes a notification's pushes to these tokens, where they are not registered.
    func takeQueued(of id: NotificationID, to tokens: [DeviceToken]) throws -> Deferred<[QueuedPush]>

    func addClaims(_ pushes: [QueuedPush]) throws
    /// Ends claims of `claimant`, and gives those among them that another node has taken over meanwhile.
    func endClaims(_ ids: [Int]) throws -> Deferred<Set<Int>>
    /// Removes the claims of those who are gone. It gives fewer than `limit` only when no others are left.
    func takeAbandonedClaims(limit: Int) throws -> Deferred<[QueuedPush]>

    /// How many pushes are queued or claimed, in each lane of these apps.
    func depths(of apps: [AppID]) throws -> Deferred<[Lane: Int]>
    func adjustDepths(by changes: [Lane: Int]) throws

    /// Those of one notification, or of all.
    func fanOuts(of id: NotificationID?) throws -> Deferred<[FanOut]>
    /// The part that counts, and the first parts of the earliest stage that has any: `limit` of names, or one of groups.
    /// They are locked, not removed. Parts that another node has reserved are passed over. Without `excluded`, it
    /// takes them of any reading.
    func takeParts(of id: NotificationID, excluding excluded: Set<ProviderKind>?, limit: Int, now: Timestamp) throws
        -> Deferred<[FanOutPart]>
    /// All that have names.
    func lockNamedParts(of id: NotificationID) throws -> Deferred<[FanOutPart]>
    func add(_ parts: [FanOutPart]) throws
    func save(_ parts: [FanOutPart]) throws
    func remove(_ parts: [FanOutPart]) throws
    /// Gives how many it removed.
    func removeAllParts(of id: NotificationID) throws -> Deferred<Int>
    /// Notes that a fan-out has reached these devices by name, and gives those that it had not reached before.
    func markReached(_ devices: [DeviceID], by id: NotificationID) throws -> Deferred<Set<DeviceID>>
    func reached(by id: NotificationID, in range: DeviceRange) throws -> Deferred<Set<DeviceID>>
    func forgetReached(by ids: [NotificationID]) throws

    /// Locked. One that has never been saved is new, and one that another node holds is left out.
    func takePacers(of ids: [NotificationID]) throws -> Deferred<[NotificationID: Pacer]>
    func save(_ pacers: [NotificationID: Pacer]) throws
    /// Locks the keys, and gives the marks that exist, in any order.
    func collapseMarks(_ keys: [CollapseMark.Key]) throws -> Deferred<[CollapseMark]>
    func save(_ marks: [CollapseMark]) throws
}

package protocol LogWriting: AnyObject {
    func append(_ entries: [LogEntry]) throws
    /// Takes the token and the user out of these entries.
    func blankLogEntries(_ ids: [Int]) throws
    /// Adds to the sums.
    func add(_ tallies: [TallyRecord]) throws

    func lockReceipts(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[ReceiptRecord?]>
    /// Adds those that are new.
    func expect(_ receipts: [ReceiptRecord]) throws
    /// Removes those of them of which nothing has been reported.
    func stopExpecting(_ keys: [ReceiptRecord.Key]) throws
    func save(_ receipts: [ReceiptRecord]) throws
    /// For each, the version of the binding under which the log shows that its push was accepted. The cost grows with the
    /// notification.
    func acceptedBindings(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[Int?]>

    func add(_ events: [EventRecord]) throws
    /// The first that are due, which then fall due again at `leaseEnd`.
    func takeDueEvents(hook: String, app: AppID, now: Timestamp, leaseEnd: Timestamp, limit: Int) throws -> Deferred<
        [EventRecord]
    >
    func nextEventDue(hook: String, app: AppID) throws -> Deferred<Timestamp?>
    /// Counts a failure for each.
    func postponeEvents(_ failures: [(id: Int, retryAt: Timestamp)]) throws
    func removeEvents(_ ids: [Int]) throws

    /// Removes those among the ids that are older than `cutoff`. Notifications have their own call.
    func remove(from timeline: Timeline, ids: ClosedRange<Int>, before cutoff: Timestamp) throws
    /// Removes up to `limit` that are older than `cutoff`, and gives how many.
    func remove(_ leftovers: Leftovers, before cutoff: Timestamp, limit: Int) throws -> Deferred<Int>
}

package protocol ControlWriting: AnyObject {
    /// Its `changedAt` is `now`, or later if that is needed to follow the last.
    func setPaused(_ isPaused: Bool, app: AppID, now: Timestamp) throws

    /// Waits for the rows, so that `takeNotifications` then holds them.
    func lockNotifications(_ ids: [NotificationID]) throws
    /// Locks the labels, and gives for each the first that are neither finished nor, as far as their rows say, cancelled.
    func lockUnfinished(labelled keys: [LabelKey], after: Int, limitEach: Int) throws -> Deferred<[[NotificationID]]>
    func removeLabels(of ids: [NotificationID]) throws

    func add(_ names: [FilterName]) throws
    func add(_ users: [ScheduledUser]) throws
    func removeScheduledUsers(of ids: [NotificationID]) throws

    func add(_ entry: AuditEntry) throws
    /// Takes a user out of the scheduled users, the filters' names and the audit log.
    func forgetMentions(of user: Name, app: AppID) throws
    /// Notes under her pseudonym that a user is being erased, so that restoring a backup can do it again.
    func noteErasure(of pseudonym: Int, app: AppID, now: Timestamp) throws
}

/// What retention removes a little at a time.
package enum Leftovers: Sendable {
    case idempotencyKeys, formerBindings, tallies, audit
    case collapseMarks(of: AppID)
    /// These two go whatever their age.
    case receipts(of: [NotificationID])
    case ledgerEntries(of: [NotificationID])
}
