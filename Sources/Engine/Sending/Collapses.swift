import Model

/// The collapse marks of a list of candidates. A list without a `collapse_id` costs nothing.
struct Collapses {
    /// By the candidate's place in the list.
    private var keys: [Int: CollapseMark.Key] = [:]
    private var marks: [CollapseMark.Key: CollapseMark] = [:]
    private var changedKeys: [CollapseMark.Key] = []
    /// The lanes of the pushes that have left from this list.
    private var lanes: [CollapseMark.Key: Lane] = [:]

    init(of candidates: [Claiming.Candidate], in storage: any Transaction) throws {
        var last: (message: Message, digest: Int)?
        for index in candidates.indices {
            guard let message = candidates[index].notification.message, let id = message.collapseID else { continue }
            let push: QueuedPush = candidates[index].push
            let digest: Int =
                last?.message === message
                ? last?.digest ?? 0 : CollapseMark.Key.digest(ofCollapseID: id, app: push.queue.lane.app)
            last = (message, digest)
            keys[index] = CollapseMark.Key(collapse: digest, of: push)
        }
        guard !keys.isEmpty else { return }
        for mark in try storage.collapseMarks(candidates.indices.compactMap { keys[$0] }).get() {
            marks[mark.key] = mark
        }
    }

    var changed: [CollapseMark] { changedKeys.distinct.compactMap { marks[$0] } }

    func mark(at index: Int) -> CollapseMark? { keys.isEmpty ? nil : keys[index].flatMap { marks[$0] } }

    /// Gives the earlier push that this one has overtaken, if a dispatcher still holds it. It must not leave afterwards.
    mutating func leave(at index: Int, push: QueuedPush, facts: Admission.Facts) -> Int? {
        guard !keys.isEmpty, let key = keys[index], marks[key]?.push != push.id else { return nil }
        let mark = CollapseMark(
            key: key, app: push.queue.lane.app, due: Admission.nominalDue(of: push, facts),
            notification: push.notification, push: push.id)
        changedKeys.append(key)
        // Within one lane, pushes that are claimed together leave in their order.
        let overtakesOwn: Bool = lanes.updateValue(push.queue.lane, forKey: key).map { $0 != push.queue.lane } ?? false
        return marks.updateValue(mark, forKey: key).flatMap { $0.isClaimed || overtakesOwn ? $0.push : nil }
    }
}
