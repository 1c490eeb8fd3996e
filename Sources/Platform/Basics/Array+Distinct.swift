extension Array where Element: Hashable {
    /// The first of each, in order.
    @inlinable
    package var distinct: [Element] {
        guard count > 1 else { return self }
        var seen: Set<Element> = Set(minimumCapacity: count)
        var last: Element?
        return filter { exchange(&last, with: $0) != $0 && seen.insert($0).inserted }
    }
}
