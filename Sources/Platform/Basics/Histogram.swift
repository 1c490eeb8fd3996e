/// Counts lengths of time in fixed buckets.
package struct Histogram: Sendable {
    /// The upper ends of the buckets, in milliseconds. One more bucket takes the rest.
    package static let bounds: [Int] = [
        1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, 60_000, 600_000, 3_600_000,
    ]

    package private(set) var counts: [Int] = Array(repeating: 0, count: bounds.count + 1)
    package private(set) var sum: TimeSpan = .zero

    package init() {}

    package mutating func add(_ span: TimeSpan) {
        counts[Self.bounds.firstIndex { span.milliseconds <= $0 } ?? Self.bounds.count] += 1
        sum = sum + max(span, .zero)
    }
}
