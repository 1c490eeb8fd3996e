import Basics
import Model

/// How full one app's queue is, against its `max_queued`.
struct QueueRoom {
    private let limit: Int
    /// Pushes that have been put off on purpose, or wait for a second try, take no room from those that are due.
    private(set) var used: Int

    init(app: AppID, depths: [LaneID: Int], limit: Int) {
        self.limit = limit
        used = depths.reduce(0) { sum, depth in
            depth.key.app == app && (depth.key.kind == .small || depth.key.kind == .bulk) ? sum + depth.value : sum
        }
    }

    var acceptsSends: Bool { used < limit }

    /// Whether so much was free that it cannot have been used up since.
    func isAmple(after age: TimeSpan) -> Bool { limit - used >= 1_000_000 && (.zero ..< .seconds(1)).contains(age) }

    mutating func use(_ count: Int) { used += count }

    /// How many more pushes a fan-out may queue when it has `own` waiting. It may hold as many as it leaves free. So the
    /// first stops at half of the queue and the next at a quarter, and there is always room for another request.
    func allowance(forFanOutHolding own: Int) -> Int { max(used == 0 ? 1 : 0, (limit - used - min(own, used)) / 2) }
}
