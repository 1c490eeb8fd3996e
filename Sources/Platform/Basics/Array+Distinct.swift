extension Array where Element: Hashable {
    /// The first of each, in order.
    package var distinct: [Element] {
        guard count > 1 else { return self }
        var seen: Set<Element> = []
        return filter { seen.insert($0).inserted }
    }
}
