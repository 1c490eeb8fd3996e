/// The calls that all webhooks together may have in flight, which is what bounds their descriptors.
///
/// A webhook may hold no more than it leaves free, so receivers that hang leave room for those that answer. Each may
/// always have one call, whatever the others hold, so the total can pass `limit` by the number of webhooks.
struct CallBudget {
    let limit: Int
    private(set) var used: Int = 0

    init(limit: Int) { self.limit = limit }

    /// How many more calls a webhook that has `held` in flight may start.
    func allowance(holding held: Int) -> Int { max((limit - used - held) / 2, held == 0 ? 1 : 0) }

    mutating func reserve(_ count: Int) { used += count }
    mutating func release(_ count: Int) { used -= count }
}
