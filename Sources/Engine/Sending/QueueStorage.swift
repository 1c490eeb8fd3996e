import Basics
import Model

/// Pushes that wait or are claimed, and what paces and replaces them.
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
    /// Removes the push from the queue, if it is still there.
    func takeQueued(at place: QueuePlace) throws -> Deferred<[QueuedPush]>
    func addClaims(_ pushes: [QueuedPush]) throws
    /// The ids among these that some node has claimed.
    func claimed(among ids: [Int]) throws -> Deferred<Set<Int>>
    /// The pushes of those contenders that are in the queue.
    func queued(_ contenders: [CollapseMark.Contender]) throws -> Deferred<[QueuedPush]>
    /// Ends claims of `claimant`, and gives those among them that another node has taken over meanwhile.
    func endClaims(_ ids: [Int]) throws -> Deferred<Set<Int>>
    /// Removes and returns the claims of nodes that are gone. It returns fewer than `limit` only when none are left.
    func takeAbandonedClaims(limit: Int) throws -> Deferred<[QueuedPush]>
    /// How many pushes are queued or claimed, in each lane of these apps.
    func depths(of apps: [AppID]) throws -> Deferred<[Lane: Int]>
    func adjustDepths(by changes: [Lane: Int]) throws
    /// Locks and returns the pacers. A pacer that was never saved comes back new, and a pacer that another node holds is left out.
    func takePacers(of ids: [NotificationID]) throws -> Deferred<[NotificationID: Pacer]>
    func save(_ pacers: [NotificationID: Pacer]) throws
    /// Locks the keys, and gives the marks that exist, in any order.
    func lockCollapseMarks(_ keys: [CollapseMark.Key]) throws -> Deferred<[CollapseMark]>
    func save(_ marks: [CollapseMark]) throws
}

package protocol QueueReading: AnyObject {
    /// Every app's queued and claimed pushes, in falling order of notification, expiry and id. `before` holds those three values.
    func waitingPushes(before: Cursor, firstNotification: Int, limit: Int) throws -> [QueuedPush]
    /// How many pushes wait, and the head of each queue. The claim that fell due first is added as one more head.
    func backlog(app: AppID) throws -> (count: Int, heads: [QueueHead])
}
