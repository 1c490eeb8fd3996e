import Basics
import EventLoop
import Model

/// What a dispatcher holds of one lane.
@Loop
final class LaneBuffer {
    let kind: Lane.Kind
    /// When the store next has a push due here. Nil when it has none.
    var nextDue: Timestamp?
    /// Whether `nextDue` is only a guess, as it is at start.
    var isUnexplored: Bool = true
    /// Claimed, and waiting for a stream.
    var ready: ArraySlice<Push> = []
    var inFlight: Int = 0
    /// Not yet recorded.
    var settled: [Settlement] = []

    init(kind: Lane.Kind) { self.kind = kind }

    func isDue(at now: Timestamp) -> Bool { nextDue.map { $0 <= now } ?? false }

    /// Settles the ready pushes that `condition` picks, without sending them.
    func settleReady(where condition: (Push) -> Bool = { _ in true }, as settlement: (Push) -> Settlement) {
        guard ready.contains(where: condition) else { return }
        settled += ready.filter(condition).map(settlement)
        ready.removeAll(where: condition)
    }
}
