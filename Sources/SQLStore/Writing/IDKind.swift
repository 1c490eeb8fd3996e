/// What a store numbers. The order is that of SQLite's `counters`.
enum IDKind: Int, CaseIterable {
    case device, notification, push, delivery, schedule, event

    /// How many ids to pass over at each start. The database may be a backup, and callers may still hold ids that were
    /// given out after it was taken, or by another database: those must name nothing, not somebody else's device.
    func gapAtStart() -> Int {
        switch self {
        case .device, .notification, .schedule, .event: .random(in: 1 << 24..<1 << 26)
        case .push, .delivery: 0
        }
    }
}
