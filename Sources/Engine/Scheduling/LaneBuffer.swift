import Basics
import EventLoop
import Model

/// What a dispatcher knows and holds of one lane.
@Loop
final class LaneBuffer {
    let lane: Lane
    /// The flows that have pushes in the queue.
    var flows = Rotation<Flow>()
    /// Whether a round that is under way claims from the queue.
    var isClaiming: Bool = false
    /// How many pushes the last commit took for this lane and then held or ended.
    var keptBack: Int = 0
    /// Claimed, and waiting for a stream.
    var ready: ArraySlice<Push> = []
    var inFlight: Int = 0
    /// Settlements that are not yet recorded.
    var settled: [Settlement] = []
    /// The uptime at which the recording of `settled` was first put off.
    var lingeringSince: TimeSpan?

    init(_ lane: Lane) { self.lane = lane }

    var kind: Lane.Kind { lane.kind }
    var hasQueued: Bool { flows.dueCount > 0 }
    var isIdle: Bool { inFlight == 0 && ready.isEmpty && settled.isEmpty }

    func receive(_ pushes: [Push]) { ready = ready.isEmpty ? pushes[...] : (Array(ready) + pushes)[...] }

    func takeSettled(atMost limit: Int) -> [Settlement] {
        guard settled.count > limit else { return exchange(&settled, with: []) }
        defer { settled.removeFirst(limit) }
        return Array(settled.prefix(limit))
    }

    /// Settles the ready pushes that `condition` picks, without sending them.
    func settleReady(where condition: (Push) -> Bool = { _ in true }, as settlement: (Push) -> Settlement) {
        guard ready.contains(where: condition) else { return }
        settled += ready.filter(condition).map(settlement)
        ready.removeAll(where: condition)
    }
}
