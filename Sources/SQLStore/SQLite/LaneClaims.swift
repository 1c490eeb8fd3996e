import Basics

/// Which rows of a lane are claimed: all those up to a mark. A claim therefore writes nothing, and a crash ends
/// every claim. The price is that a row must never be put in at or below the mark.
struct LaneClaims {
    private var mark: QueuePosition?
    private var count: Int = 0

    /// Claiming goes on after this.
    var start: QueuePosition { mark ?? QueuePosition(due: .min, id: 0) }

    func isClaimed(_ position: QueuePosition) -> Bool { position <= start }

    /// Moves a position just past the mark if it must, which is by a moment unless the clock has been set back.
    func place(_ position: QueuePosition) -> QueuePosition {
        guard let mark, position <= mark else { return position }
        return QueuePosition(due: position.id > mark.id ? mark.due : mark.due + 1, id: position.id)
    }

    /// The latest `due` that may be claimed. It covers what `place` has moved.
    func horizon(now: Timestamp) -> Int { start.due > now.milliseconds ? start.due + 1 : now.milliseconds }

    mutating func claim(_ position: QueuePosition) { (mark, count) = (position, count + 1) }

    mutating func release(_ released: Int) {
        count -= released
        if count <= 0 { (mark, count) = (nil, 0) }
    }
}
