import Model

extension Search {
    /// Returns the erasure with a note of who had each device when these pushes were sent.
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

    /// Finds the user's devices, every token that they had under her and that is not now somebody else's, and the keys by which the log may
    /// refer to her.
    func identify(_ user: Name) throws -> (Erasure, LogKeys) {
        let hers: [BindingRecord] = try reader.bindings(ofUser: user, tokens: [], app: app, limit: .max)
        var erasure = Erasure(user: user)
        erasure.devices = Set(hers.map(\.binding.device))
        let left: [DeviceID] = hers.filter { $0.endedAt != nil }.map(\.binding.device).sortedOnce
        erasure.devices.subtract(try reader.devices(left, app: app).filter { $0.user != user }.map(\.id))
        erasure.tokens = Set(hers.compactMap(\.token))
        let sharing: [BindingRecord] = try reader.bindings(
            ofUser: nil, tokens: Array(erasure.tokens), app: app, limit: .max)
        erasure.tokens.subtract(sharing.filter { $0.endedAt == nil && $0.user != user }.compactMap(\.token))
        erasure.holdings = try holdings(of: user, in: hers)
        let devices: [DeviceID] = (hers + sharing.filter { $0.token.map(erasure.tokens.contains) == true }).map(
            \.binding.device
        ).sortedOnce
        return (erasure, LogKeys(devices: devices, tokens: Array(erasure.tokens), user: user))
    }

    func history(of user: Name) throws -> UserHistory {
        let traces: UserTraces = try reader.traces(of: user, app: app)
        let setAside: [(device: DeviceID?, interests: Interests)] =
            traces.displaced + traces.setAside.map { ($0.device.id, $0.device.interests) }
        return UserHistory(
            formerBindings: try reader.bindings(ofUser: user, tokens: [], app: app, limit: .max).filter {
                $0.endedAt != nil
            },
            setAside: setAside.filter { !$0.interests.isEmpty },
            capUses: try reader.ledger(of: .user(user), app: app)?.uses ?? [],
            audited: try reader.auditEntries(about: user, app: app), subject: try identify(user).0)
    }

    /// For each of the user's bindings, the stamps of the requests in which that device or token meant her.
    private func holdings(of user: Name, in bindings: [BindingRecord]) throws -> [Erasure.Holding] {
        let pseudonyms = Pseudonyms(salt: salt)
        var scope = DeviceScope(app: app)
        scope.isWhole = true
        let tokens: [DeviceToken] = bindings.map { $0.token ?? DeviceToken(stored: "") }
        let devices: Deferred<[Recipient?]> = try reader.recipients(withIDs: bindings.map(\.binding.device), in: scope)
        let named: [NamedToken] = try reader.look(upTokens: tokens, in: scope, pseudonyms).get()
        let present: [Recipient?] = zip(try devices.get(), named).map { $0 ?? $1.device }
        return bindings.indices.map { index in
            // If nothing is left of the device, assume that it was always hers.
            var stamps: [Range<Stamp>] =
                (present[index]?.tenures ?? named[index].former?.tenures)?.stamps(of: pseudonyms.of(user)) ?? [
                    .min ..< .max
                ]
            if let device = present[index], device.addressee?.device.user == user {
                stamps.append(device.tenures.start ..< .max)
            }
            return Erasure.Holding(device: bindings[index].binding.device, token: bindings[index].token, stamps: stamps)
        }
    }
}
