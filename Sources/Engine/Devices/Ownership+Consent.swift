import Model

/// Where a "no" to a purpose is kept, so that no change of user loses it.
///
/// A user's own choices are on her record. When she leaves, her refusals stay behind: with the installation that was signed
/// in as her, and with the token if a backend had named her. They last until the purpose is turned on there, or a user
/// comes who has chosen for herself.
extension Ownership {
    /// An app reads or changes the choices of whoever is behind it.
    func choose(_ request: PreferencesRequest) throws -> DeviceOutcome {
        let installation: InstallationRecord = try installation(request.installation)
        guard installation.hasTokens else { return .notFound }
        let id: PersonID = installation.user.map(PersonID.user) ?? .installation(installation.id)
        try require(
            installation.held.map(Registry.Fact.token) + [.badge(id)] + (installation.user.map { [.user($0)] } ?? []))
        let held: [TokenRecord] = try tokens(heldBy: installation)
        guard installation.user != nil || held.allSatisfy({ $0.user == nil }) else { throw DeviceRefusal.notSignedIn }

        let before: Person = try installation.user.map(person) ?? installation.person
        var person: Person = try request.patch.applied(to: before, under: circumstances.policy)
        if let user = installation.user {
            // An app that only reads its settings must not create a record for the user.
            if person != before || request.patch.badge ?? 0 > 0 { save(person, of: user) }
            installation.person.preferences = installation.person.preferences.filter { !request.patch.touches($0.key) }
        } else {
            installation.person = person
        }
        if let badge = request.patch.badge, badge != (try self.badge(of: id)) { setBadge(badge, of: id) }

        let off: Set<Name> = held.reduce(installation.person.refusals) { $0.union($1.offPurposes(under: installation)) }
        for purpose in off where person.preferences[purpose] == nil { person.preferences[purpose] = false }
        return .person(PersonRecord(id: id, person: person, badge: try badge(of: id)))
    }
}

extension InstallationRecord {
    /// Drops the purposes that were turned on, since consent never carries over to another person.
    func forgetOptIns() { person.preferences = person.preferences.filter { !$0.value } }

    /// Keeps on this installation the refusals of the user who is signing out.
    func keepRefusals(of leaving: Person) {
        for (purpose, isOn) in leaving.preferences { person.preferences[purpose] = isOn ? nil : false }
    }
}

extension TokenRecord {
    /// Keeps on this token, and on its holder, the refusals of a leaving user whom a backend had named.
    func keepRefusals(of leaving: Person, alsoIn holder: InstallationRecord?) {
        custody.offPurposes.subtract(leaving.preferences.keys)
        custody.offPurposes.formUnion(leaving.refusals)
        for purpose in leaving.refusals { holder?.person.preferences[purpose] = false }
    }

    /// The purposes that are off on the token under this holder. A guest can turn on a purpose that was left off, but the token's own
    /// record does not change, since she may be a stranger.
    func offPurposes(under holder: InstallationRecord?) -> Set<Name> {
        guard let holder else { return custody.offPurposes }
        return custody.offPurposes.filter { user != nil || holder.person.preferences[$0] != true }
            .union(holder.person.refusals)
    }
}

extension Addressee {
    /// Whether a purpose stays off on this device. The user's own choice prevails, unless the installation that has said
    /// "no" is not signed in as her.
    func keepsOff(_ purpose: Purpose?) -> Bool {
        guard let purpose, !purpose.isRequired, device.offPurposes.contains(purpose.name) else { return false }
        return person?.preferences[purpose.name] == nil || device.installation != nil && !device.isSignedIn
    }

    /// Whether this device has said no to all pushes, or to those of this purpose.
    func refuses(_ purpose: Purpose?) -> Bool { device.hasOptedOut || device.isUnsubscribed || keepsOff(purpose) }
}
