import Model

extension UnitOfWork {
    /// Lets `change` edit the standings of those devices that exist, and returns how many it changed. The counts of
    /// devices and the webhooks' events follow.
    @discardableResult
    func updateStandings(of ids: [DeviceID], _ change: (inout DeviceStanding) -> Void) throws -> Int {
        var changed: [DeviceStanding] = []
        var counts: [DeviceCohort: Int] = [:]
        for before in try storage.lockStandings(of: ids).get() {
            var after: DeviceStanding = before
            change(&after)
            guard after != before else { continue }
            changed.append(after)
            counts[before.cohort, default: 0] -= 1
            counts[after.cohort, default: 0] += 1
            if before.retirement == nil, after.retirement != nil {
                announce(.deviceRetired, about: after.id.number, app: after.app)
            }
        }
        try storage.save(changed)
        try storage.adjustDeviceCounts(by: counts.filter { $0.value != 0 })
        return changed.count
    }
}
