import Basics
import Model

/// A record that a search has come to. The engine loads those that may match, and has the last word.
package struct Candidate: Sendable {
    package let id: Int
    package let mayMatch: Bool

    package init(id: Int, mayMatch: Bool) {
        self.id = id
        self.mayMatch = mayMatch
    }
}

/// A connection that only reads, beside the writer. Every call is bounded. Lists that are asked for by id have those
/// that exist and are the app's, in any order. Candidates come newest first, by the narrowest index that fits.
package protocol Reader: DeviceSource, RequestSource, Sendable {
    /// Runs several calls. Keep it short: a storage may hold a snapshot meanwhile.
    func read<Value>(_ calls: () throws -> Value) throws -> Value

    func devices(_ ids: [DeviceID], app: AppID) throws -> [Device]
    func deviceCandidates(_ query: DeviceQuery, before: Int, app: AppID, limit: Int) throws -> [Candidate]
    /// In the order of their ids.
    func standings(after: Int, onlyRetired: Bool, app: AppID, limit: Int) throws -> [DeviceStanding]
    func deviceCounts(app: AppID) throws -> [DeviceCohort: Int]
    /// The present and former bindings that have the user or one of the tokens.
    func bindings(ofUser user: Name?, tokens: [DeviceToken], app: AppID, limit: Int) throws -> [BindingRecord]
    func bindings(_ bindings: [Binding]) throws -> Deferred<[BindingRecord]>
    /// When each of these users, given by their pseudonyms, was last erased. It leaves out the others.
    func erasureTimes(of pseudonyms: [Int], app: AppID) throws -> [Int: Timestamp]
    func traces(of user: Name, app: AppID) throws -> UserTraces

    func record(ofUser user: Name, app: AppID) throws -> StoredPerson?
    func ledger(of person: PersonID, app: AppID) throws -> Ledger?
    /// Those who have a record, newest first.
    func users(before: Int, app: AppID, limit: Int) throws -> [StoredPerson]

    func notifications(_ ids: [NotificationID], app: AppID) throws -> [Notification]
    func notificationCandidates(_ query: NotificationQuery, ids: Range<Int>, app: AppID, limit: Int) throws
        -> [Candidate]
    func summaries(of ids: [NotificationID], app: AppID) throws -> [RequestSummary]
    /// Oldest first, of every app.
    func oldestNotifications(after: Int, limit: Int) throws -> [(record: NotificationRecord, isKeyed: Bool)]
    /// Those whose `where` has one of these ids of users or devices.
    func notifications(filteringBy names: [String], app: AppID) throws -> [NotificationID]
    /// Those that are unfinished, or have been marked by `markUnlogged`.
    func notificationsNotWhollyLogged(app: AppID) throws -> [NotificationID]

    func logEntries(_ ids: [Int], app: AppID) throws -> [LogEntry]
    /// It goes by the query's notification, status, reason, purpose and period.
    func logCandidates(_ query: DeliveryQuery, ids: Range<Int>, app: AppID, limit: Int) throws -> [Candidate]
    /// In any order, and of any app. It costs one probe for each key and each `logBucketSize` ids.
    func logEntryIDs(with keys: LogKeys, ids: Range<Int>) throws -> [Int]
    /// The first and the last id in the log, of one notification or of all.
    func logSpan(of notification: NotificationID?) throws -> ClosedRange<Int>?
    func receipts(_ keys: [ReceiptRecord.Key]) throws -> Deferred<[ReceiptRecord]>
    /// In order of time, added up by `step` from the sums of `span`.
    func tallies(in period: Range<Timestamp>, span: TimeSpan, step: TimeSpan, purpose: Name?, app: AppID) throws
        -> [Tally]

    /// Queued and claimed, of every app, in falling order of notification, expiry and id, which `before` has.
    func waitingPushes(before: Cursor, firstNotification: Int, limit: Int) throws -> [QueuedPush]
    /// How many pushes wait, and the first of each queue. The claim that fell due first counts as one more.
    func backlog(app: AppID) throws -> (count: Int, heads: [QueueHead])
    /// By webhook.
    func eventCounts(app: AppID) throws -> [String: Int]

    /// The id at which a timeline reaches that time, found by halving.
    func firstID(in timeline: Timeline, atOrAfter time: Timestamp) throws -> Int
    /// Oldest first.
    func times(in timeline: Timeline, after: Int, limit: Int) throws -> [(id: Int, time: Timestamp)]

    /// In falling order of time and number, which `before` has.
    func auditEntries(before: Cursor, since: Timestamp, limit: Int) throws -> [(number: Int, entry: AuditEntry)]

    /// Newest first.
    func schedules(ids: Range<Int>, app: AppID, limit: Int) throws -> [ScheduleRecord]
    func channel(_ id: ChannelID, app: AppID) throws -> BroadcastChannel?
    /// Newest first.
    func channels(before: Int, app: AppID, limit: Int) throws -> [(number: Int, channel: BroadcastChannel)]
}

/// The log's indexes on devices, tokens and users start with a bucket of this many ids, so that writes stay within a few
/// pages. A search probes each bucket.
package let logBucketSize: Int = 8192
