extension Array where Element: Hashable {
    /// The first of each, in order.
    @inlinable
    package var distinct: [Element] {
        var seen: Set<Element> = []
        var last: Element?
        return filter { exchange(&last, with: $0) != $0 && seen.insert($0).inserted }
    }
}
