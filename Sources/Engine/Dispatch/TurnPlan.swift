import Basics
import EventLoop
import Model

/// A `Turn`, with the buffers that it was taken from and that its answer goes to.
@Loop
struct TurnPlan {
    var turn: Turn
    private var settling: [LaneBuffer] = []
    private var claiming: [LaneBuffer] = []

    /// A small send sits through about five turns. So while there are any, bulk goes in short ones, at the price of
    /// more commits.
    init(now: Timestamp, isHurried: Bool) {
        turn = Turn(now: now)
        turn.stretchLength = isHurried ? 64 : 1000
    }

    mutating func add(_ sender: RouteSender, claiming mayClaim: Bool, uptime: TimeSpan) {
        for buffer in sender.lanes {
            if !buffer.settled.isEmpty {
                turn.settlements.append((Lane(sender.route, buffer.kind), exchange(&buffer.settled, with: [])))
                settling.append(buffer)
            }
            // What this turn expands can be claimed in it too.
            let willBeDue =
                buffer.isDue(at: turn.now) || buffer.kind == .bulk && turn.expansions.contains(sender.route.app)
            guard mayClaim, willBeDue || buffer.isUnexplored else { continue }
            let limit = min(
                sender.claimLimit(for: buffer, uptime: uptime), buffer.kind.isBulk ? turn.stretchLength : .max)
            guard limit > 0 || buffer.isUnexplored else { continue }
            turn.claims.append((Lane(sender.route, buffer.kind), limit))
            claiming.append(buffer)
            // Cleared now, so that news of later commits is added to the answer and not overwritten by it.
            (buffer.nextDue, buffer.isUnexplored) = (nil, false)
        }
    }

    func receive(_ answers: [Claimed]) {
        for (buffer, claimed) in zip(claiming, answers) {
            buffer.ready = buffer.ready.isEmpty ? claimed.pushes[...] : (Array(buffer.ready) + claimed.pushes)[...]
            buffer.nextDue = earliest(buffer.nextDue, claimed.nextDue)
        }
    }

    /// The store did none of it.
    func undo() {
        for (buffer, entry) in zip(settling, turn.settlements) { buffer.settled += entry.settled }
        for buffer in claiming { buffer.isUnexplored = true }
    }
}
