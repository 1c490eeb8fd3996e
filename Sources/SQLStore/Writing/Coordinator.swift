import Basics
import Engine
import Model

/// All that differs between a writer that has its database to itself and one that shares it with other nodes.
/// Every method but `end` is called inside a transaction.
protocol Coordinator: AnyObject {
    /// Whether others write too, so that nothing read in one transaction holds in the next.
    var isShared: Bool { get }
    /// Rows in the queue, by app, as of the last transaction. The writer keeps it up to date within one.
    var queued: [Int: Int] { get set }

    /// `isExclusive` keeps out every other transaction that says so. Those that do not say so are sends and the turns
    /// of small lanes, which must lock the notifications that they change.
    func begin(isExclusive: Bool) throws
    func prepareToCommit() throws
    /// Tells the other nodes, if the transaction commits.
    func publish(_ changes: Changes) throws
    /// To call after each attempt at a transaction, outside it.
    func end(isCommitted: Bool)
    /// Throws unless there is room to go on writing.
    func probe() throws
    /// Gives up every claim.
    func leave() throws

    func nextID(_ kind: IDKind) throws -> Int
    /// No device that exists has a higher id.
    func lastDeviceID() throws -> Int
    /// Until the transaction ends.
    func lock(_ notification: NotificationID) throws

    /// Where a new row of the queue must go.
    func place(_ position: QueuePosition, in lane: LaneKey) -> QueuePosition
    /// Up to `limit` rows that are due and unclaimed. Each must then be held or deleted.
    func candidates(in lane: LaneKey, limit: Int, now: Timestamp) throws -> (
        rows: [(QueueRow, Addressee?)], nextDue: Timestamp?
    )
    func hold(_ row: QueueRow)
    /// Deletes those whose claim is still this node's, and tells which.
    func removeClaimed(_ rows: [QueueRow], in lane: LaneKey) throws -> [Bool]
    /// Tells which nobody has claimed, and keeps them so.
    func areUnclaimed(_ rows: [QueueRow]) throws -> [Bool]
    func backlog(app: Int, now: Timestamp) throws -> Backlog
}

extension Statement {
    /// When the push that has waited longest fell due, by the head of each lane. This statement must give
    /// `lane, due, first_due` of the first row between two lanes.
    func oldestDue(app: Int, now: Timestamp) throws -> Timestamp? {
        let lanes = LaneKey.codes(ofApp: app)
        var (oldest, lane): (Timestamp?, Int) = (nil, lanes.lowerBound - 1)
        while let head = try bind(lane).bind(lanes.upperBound).first({
            (lane: $0.int(), due: $0.time(), firstDue: $0.time())
        }) {
            lane = head.lane
            if head.due <= now { oldest = earliest(oldest, head.firstDue) }
        }
        return oldest
    }
}
