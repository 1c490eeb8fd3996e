import Basics
import Model

/// What one user's device would get of a message, were it sent now. Caps are not looked at.
package struct Preview: Sendable {
    package let device: Device
    /// Her own copy, in her language.
    package let message: Message
    /// Why it would be skipped or held.
    package let reason: Reason?

    /// Nil when she has no active device that takes such a push.
    package init?(of shared: Message, as user: User, under policy: PeoplePolicy, now: Timestamp) {
        guard
            let device = user.devices.first(where: {
                $0.status == .active && $0.kind == shared.tokenKind && shared.suits($0.provider)
            })
        else { return nil }
        let addressee: Addressee = Addressee(device: device, person: user.record.person)
        let start: Timestamp = shared.timing.span(accepted: now).first
        let due: Timestamp = max(start, shared.timing.localMoment(for: addressee, appZone: policy.timeZone) ?? start)
        var ledger: Ledger = Ledger(id: 0)
        ledger.badge = user.record.badge
        var account: Account? = Account(ledger: ledger)
        let rules: PersonRules? = PersonRules(of: shared, under: policy)
        let decision: Admission.Decision =
            device.hasOptedOut || rules?.isRefused(by: addressee) == true
            ? .end(.skipped, because: .optedOut)
            : shared.lacksKey(on: device.provider, hasPublicKey: device.publicKey != nil, hasSubscriptionKeys: true)
                ? .end(.skipped, because: .noPublicKey)
                : rules.map {
                    Admission.decide(by: $0, for: addressee, on: device.provider, start: start, &account, now: due)
                } ?? .send
        _ = ledger.count(purpose: nil, badgeIncrement: shared.badgeIncrement, now: now)

        self.device = device
        message = shared.tailored(
            language: shared.language(for: addressee.locale), values: Personalization.values(for: addressee),
            badge: shared.badgeIncrement == nil ? nil : ledger.badge, isSilent: decision == .sendSilently)
        reason =
            switch decision {
            case .end(_, let reason): reason
            case .holdForQuietHours: .quietHours
            case .send, .sendSilently, .hold, .holdUntilResumed, .retry: nil
            }
    }
}
