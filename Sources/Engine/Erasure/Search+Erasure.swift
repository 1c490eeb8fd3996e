import Model

extension Search {
    /// Adds whose each device was when it got these pushes.
    func noting(_ entries: [LogEntry], in erasure: Erasure) throws -> Erasure {
        let records: [BindingRecord] = try reader.bindings(entries.compactMap(\.binding).distinct).get()
        let bindings: [Binding: BindingRecord] = Dictionary(records.map { ($0.binding, $0) }) { first, _ in first }
        var erasure: Erasure = erasure
        for entry in entries {
            guard let record = entry.binding.flatMap({ bindings[$0] }), let owner = record.user else { continue }
            erasure.note(record.binding.device, token: record.token, of: owner, in: entry.notification)
        }
        return erasure
    }

    /// The user's devices, with every token that they have had under her and that is not now another device's; and all by
    /// which the log may know her.
    func identify(_ user: Name) throws -> (Erasure, LogKeys) {
        let hers: [BindingRecord] = try reader.bindings(ofUser: user, tokens: [], app: app, limit: .max)
        var erasure: Erasure = Erasure(user: user)
        erasure.devices = Set(hers.map(\.binding.device))
        let left: [DeviceID] = hers.filter { $0.endedAt != nil }.map(\.binding.device).sortedOnce
        erasure.devices.subtract(try reader.devices(left, app: app).filter { $0.user != user }.map(\.id))
        erasure.tokens = Set(hers.compactMap(\.token))
        let sharing: [BindingRecord] = try reader.bindings(
            ofUser: nil, tokens: Array(erasure.tokens), app: app, limit: .max)
        erasure.tokens.subtract(sharing.filter { $0.endedAt == nil && $0.user != user }.compactMap(\.token))
        let devices: [DeviceID] = (hers + sharing.filter { $0.token.map(erasure.tokens.contains) == true }).map(
            \.binding.device
        ).sortedOnce
        return (erasure, LogKeys(devices: devices, tokens: Array(erasure.tokens), user: user))
    }
}
