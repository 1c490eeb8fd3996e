import Model

/// How a token gains and loses its user.
extension Ownership {
    /// Which users a sign-out is about.
    typealias UserTest = (Name) -> Bool

    /// The one place where a device's user changes. What was set for one user never applies under another, and what she has
    /// turned off stays off.
    func setUser(_ user: Name?, of record: TokenRecord) throws {
        guard record.device != nil else { return }
        if user != record.user {
            let holder: InstallationRecord? = try holder(of: record)
            holder?.forgetOptIns()
            if let leaving = record.user {
                if record.custody.grant != nil { record.keepRefusals(of: try person(leaving), alsoIn: holder) }
                record.custody.tenures.end(of: circumstances.pseudonyms.of(leaving), at: try stamp())
                record.device?.interests = Interests()
            }
            record.device?.user = user
            record.custody.grant = nil
        }
        guard let user, let displaced = record.custody.displaced, displaced.user == user else { return }
        record.custody.displaced = nil
        record.device?.interests.add(displaced.interests)
        if let grant = displaced.grant { try self.grant(grant, on: record) }
    }

    /// Notes that the backend speaks for the token's present user. Her own choices then take over from those left there.
    private func grant(_ grant: Custody.Grant, on record: TokenRecord) throws {
        record.custody.grant = grant
        passGuestsTenures(on: record)
        let holder: InstallationRecord? = try holder(of: record)
        guard let user = record.user, !record.custody.offPurposes.isEmpty || holder?.person.preferences.isEmpty == false
        else { return }
        let person: Person = try person(user)
        record.custody.offPurposes.subtract(person.preferences.keys)
        for purpose in person.refusals { holder?.person.preferences[purpose] = nil }
    }

    /// A backend or an import gives one token a user.
    func give(_ user: Name, to record: TokenRecord) throws {
        try endUsers(of: record) { $0 != user }
        try setUser(user, of: record)
        record.custody.displaced = nil
        if let holder = try holder(of: record), holder.user == user { record.vouch(for: holder.id) }
        if record.custody.grant != .undisputed {
            try grant(record.custody.isContested ? .contested : .undisputed, on: record)
        }
    }

    /// A backend takes users off a token, and out of the installations that could bring them back.
    func endUsers(of record: TokenRecord, where isMeant: UserTest) throws {
        let present: Name? = record.user
        for installation in try installations((record.holder.map { [$0] } ?? []) + record.custody.rivals) {
            // A rival that is not signed in cannot bring anybody back.
            guard let user = installation.id == record.holder ? present : installation.user, isMeant(user) else {
                continue
            }
            try signOut(installation) { $0 == user }
        }
        if record.user.map(isMeant) == true { try setUser(nil, of: record) }
        if record.custody.displaced?.user.map(isMeant) == true { record.custody.displaced = nil }
    }

    func signIn(_ installation: InstallationRecord, as user: Name) throws {
        guard installation.user != user else { return }
        if installation.user != nil { try signOut(installation) { $0 != user } }
        installation.user = user
        installation.forgetOptIns()
        installation.person.quietHours = nil
        for record in try tokens(heldBy: installation) { try follow(installation, on: record) }
    }

    /// Gives a token the user as whom its holder is signed in.
    func follow(_ holder: InstallationRecord, on record: TokenRecord) throws {
        guard let user = holder.user else { return }
        if record.vouchedUser == user {
            let isGranted: Bool = record.custody.grant != nil || record.custody.displaced?.grant != nil
            if isGranted { record.vouch(for: holder.id) } else { record.custody.owner = holder.id }
        }
        let isOwner: Bool = record.custody.owner == holder.id
        if !isOwner, record.user != user { record.displace() }
        // What was sent to a guest is for the device's first user, but not for one who may be a stranger.
        if !isOwner, record.user == nil { record.custody.tenures.end(of: Tenures.guest, at: try stamp()) }
        try setUser(user, of: record)
        guard isOwner else { return }
        record.custody.displaced = nil
        passGuestsTenures(on: record)
    }

    private func passGuestsTenures(on record: TokenRecord) {
        guard let user = record.user, record.custody.tenures.hasGuest else { return }
        record.custody.tenures.passGuests(to: circumstances.pseudonyms.of(user))
    }

    /// Signs an installation out. This also ends a backend's user on the tokens that were taken from the installation.
    func signOut(_ installation: InstallationRecord, where isMeant: UserTest = { _ in true }) throws {
        let held: [TokenRecord] = try tokens(heldBy: installation)
        let lost: [TokenRecord] = try tokens(lostBy: installation)
        if let user = installation.user, isMeant(user) {
            installation.keepRefusals(of: try person(user))
            installation.user = nil
            for record in lost { record.custody.rivals.removeAll { $0 == installation.id } }
            for record in held { try endSignIns(of: user, amongRivalsFor: record) }
        }
        for place in installation.setAside.indices where installation.setAside[place].device.user.map(isMeant) == true {
            installation.setAside[place].device.user = nil
            installation.setAside[place].device.interests = Interests()
        }
        for record in held { try endUser(of: record, by: installation.id, where: isMeant) }
        for record in lost {
            // If the token's present holder is signed in, its user stays on the token.
            let isProven: Bool = try holder(of: record)?.user != nil
            try endUser(of: record, by: installation.id, leavesPresentUser: isProven, where: isMeant)
        }
    }

    /// Takes the user off a token for an installation. This is final if the installation is the owner. Otherwise the owner's next
    /// registration undoes it.
    func endUser(
        of record: TokenRecord, by installation: Installation, leavesPresentUser: Bool = false,
        where isMeant: UserTest = { _ in true }
    ) throws {
        let isOwner: Bool = record.custody.owner == installation
        if !leavesPresentUser, record.user.map(isMeant) == true {
            if !isOwner { record.displace() }
            try setUser(nil, of: record)
        }
        noteChange(to: record)
        guard record.custody.displaced?.user.map(isMeant) == true else { return }
        if isOwner {
            record.custody.displaced = nil
        } else if record.custody.displaced?.grant == .contested {
            record.custody.displaced?.grant = nil
        }
    }

    /// Records that the token changed now, so that an older imported row cannot undo the change.
    func noteChange(to record: TokenRecord) {
        record.custody.changedAt = now
        record.custody.outranksUndatedRows = true
    }
}

extension TokenRecord {
    /// Makes the installation the undisputed owner, once the backend has shown that the token is its own.
    func vouch(for installation: Installation) {
        custody.owner = installation
        custody.isContested = false
    }

    /// Remembers what the backend or the owner had arranged, unless another user is already displaced. Call it before an installation that
    /// is not the owner changes the user.
    func displace() {
        guard let device, custody.displaced?.user == nil, user == vouchedUser else { return }
        var interests: Interests = device.interests.set(by: .backend)
        if user == nil, let earlier = custody.displaced { interests.add(earlier.interests) }
        guard user != nil || !interests.isEmpty else { return }
        custody.displaced = Custody.Displaced(user: user, grant: custody.grant, interests: interests)
    }
}
