import Model

/// How a token passes from one installation to another.
extension Ownership {
    /// Whoever has an installation's secret can add tokens to it, and have them taken away, so both are bounded.
    static let tokenLimit: Int = 1000
    fileprivate static let setAsideLimit: Int = 100
    private static let rivalLimit: Int = 16

    /// A token is no secret, so it alone must not let a stranger take a user's device.
    func mayTake(_ record: TokenRecord, by installation: InstallationRecord) -> Bool {
        record.user == nil || record.custody.isContested || installation.hasHad(record)
            || installation.user == record.user
    }

    /// Makes `taker` the token's holder. The former holder's settings are set aside, and any that `taker` had set aside come back.
    func take(_ record: TokenRecord, for taker: InstallationRecord) throws {
        let isOwner: Bool = record.custody.owner == taker.id
        let losesUser: Bool = record.user != nil && record.custody.grant == nil && record.user != taker.user
        if !isOwner, record.user != nil, record.custody.grant == nil { record.displace() }
        let own: SetAsideDevice? = taker.placeOfSetAside(record).map { taker.setAside.remove(at: $0) }
        record.custody.rivals.removeAll { $0 == taker.id }
        try release(record)
        if losesUser { try setUser(nil, of: record) }

        if record.user != nil { taker.forgetOptIns() }
        record.device?.installation = taker.id
        taker.held.insert(record.token)
        if let guests = record.custody.displaced, guests.user == nil, record.user == nil {
            record.device?.interests.add(guests.interests)
            record.custody.displaced = nil
        }
        try follow(taker, on: record)
        if record.custody.owner != taker.id { record.custody.isContested = true }
        try resumeGrant(on: record)
        if let own { record.restore(own) }
    }

    /// The owner gets back the user whom the backend had given its token.
    func resumeGrant(on record: TokenRecord) throws {
        guard record.user == nil, record.holder != nil, record.holder == record.custody.owner,
            let displaced = record.custody.displaced, displaced.grant != nil
        else { return }
        try setUser(displaced.user, of: record)
    }

    /// Takes a token from its holder, with all that the holder has set on it.
    func release(_ record: TokenRecord) throws {
        guard var device = record.device else { return }
        let consent: Custody.Consent? = record.custody.consent.take()
        guard let former = try holder(of: record) else {
            record.custody.backendFields = ProfileFields(differingBetween: device, and: device.blank)
            return
        }
        var own = SetAsideDevice(device: device, consent: consent, optOutCount: record.custody.optOutCount)
        own.device.interests = device.interests.set(by: .client)
        former.held.remove(record.token)
        former.keep(own)

        // The private key stays with the installation that made it.
        record.custody.backendFields.remove(.publicKey)
        record.custody.backendFields.copyOthers(from: device.blank, to: &device)
        device.interests = device.interests.set(by: .backend)
        device.installation = nil
        record.device = device
        if former.user != nil { try addRival(former, to: record) }
    }

    /// A backend must be able to sign out every installation that could give the token a user again. So a rival that is dropped from the
    /// list is signed out now: an earlier rival with the same user, or the oldest if the list is full. The owner keeps its place.
    private func addRival(_ rival: InstallationRecord, to record: TokenRecord) throws {
        let others: [InstallationRecord] = try installations(record.custody.rivals).filter {
            $0.id != record.custody.owner
        }
        let isFull: Bool = record.custody.rivals.count >= Self.rivalLimit
        if let dropped = others.first(where: { $0.user == nil || $0.user == rival.user })
            ?? (isFull ? others.first : nil)
        {
            record.custody.rivals.removeAll { $0 == dropped.id }
            try endSignIn(of: dropped)
        }
        record.custody.rivals.append(rival.id)
    }

    /// She has signed out on this token, so an earlier installation that is still signed in as her must not bring her back to it.
    func endSignIns(of user: Name, amongRivalsFor record: TokenRecord) throws {
        for rival in try installations(record.custody.rivals) where rival.user == user {
            record.custody.rivals.removeAll { $0 == rival.id }
            try endSignIn(of: rival)
        }
    }

    /// Only the installation and the tokens that it holds lose their user.
    private func endSignIn(of installation: InstallationRecord) throws {
        guard let user = installation.user.take() else { return }
        installation.keepRefusals(of: try person(user))
        for record in try tokens(heldBy: installation) where record.custody.grant == nil {
            try endUser(of: record, by: installation.id)
        }
    }

    /// Replaces an installation whose app has a new secret, so that the old secret has no more power. The choices pass to the new
    /// installation, and so do the tokens that the request names. Somebody else may have added the other tokens, so they stay behind
    /// without a user.
    func replace(
        _ old: InstallationRecord, with new: InstallationRecord, on records: [TokenRecord], signingInAs user: Name?
    )
        throws
    {
        let isNew: Bool = !new.hasTokens && old.hasTokens
        let staysSignedIn: Bool = old.user == user ?? new.user
        if let leaving = old.user, !staysSignedIn { try signOut(old) { $0 == leaving } }
        if isNew { new.person = old.person }
        for record in records where old.hasHad(record) {
            if record.custody.owner == old.id { record.custody.owner = new.id }
            record.custody.rivals.removeAll { $0 == old.id }
            if let place = old.placeOfSetAside(record) {
                new.keep(old.setAside.remove(at: place))
                continue
            }
            old.held.remove(record.token)
            new.held.insert(record.token)
            record.device?.installation = new.id
            try follow(new, on: record)
        }
        try endSignIn(of: old)
    }
}

extension InstallationRecord {
    /// Sets a device aside. At the limit, the oldest device without an opt-out is dropped, or failing that, the oldest of all.
    func keep(_ device: SetAsideDevice) {
        var own: SetAsideDevice = device
        own.device.installation = id
        setAside.removeAll { $0.device.token == own.device.token }
        if setAside.count >= Ownership.setAsideLimit {
            setAside.remove(at: setAside.firstIndex { $0.consent != .optedOut } ?? 0)
        }
        setAside.append(own)
    }
}

extension TokenRecord {
    fileprivate func restore(_ own: SetAsideDevice) {
        guard var device else { return }
        custody.backendFields.copyOthers(from: own.device, to: &device)
        if own.device.token == token { device.subscriptionKeys = own.device.subscriptionKeys }
        if own.device.user == nil || own.device.user == device.user { device.interests.add(own.device.interests) }
        self.device = device
        custody.consent = own.consent(under: custody)
    }
}
