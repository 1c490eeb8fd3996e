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
            capUses: try reader.ledger(of: .user(user), app: app)?.uses ?? [], subject: try identify(user).0)
    }

    /// For which requests each of her bindings stands for her.
    private func holdings(of user: Name, in bindings: [BindingRecord]) throws -> [Erasure.Holding] {
        let pseudonyms = Pseudonyms(salt: salt)
        var scope = DeviceScope(app: app)
        scope.isWhole = true
        let tokens: [DeviceToken] = bindings.map { $0.token ?? DeviceToken(stored: "") }
        let devices: Deferred<[Recipient?]> = try reader.recipients(withIDs: bindings.map(\.binding.device), in: scope)
        let named: [NamedToken] = try reader.look(upTokens: tokens, in: scope, pseudonyms).get()
        let present: [Recipient?] = zip(try devices.get(), named).map { $0 ?? $1.device }
        return bindings.indices.map { index in
            // A device of which nothing is left was hers for all that is known.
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
