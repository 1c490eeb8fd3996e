import Basics
import Model

/// What the person behind a device has to say about one message. `Admission` makes the checks in the order of this file.
final class PersonRules {
    let message: Message
    let purpose: Purpose?
    private let policy: PeoplePolicy

    /// Fails for a message that treats everybody alike. `wasOptIn` says whether its purpose was opt-in when it was accepted.
    init?(of message: Message, under policy: PeoplePolicy, wasOptIn: Bool = false) {
        guard message.dependsOnPerson else { return nil }
        self.message = message
        purpose = message.purpose.map { policy.purpose(named: $0, wasOptIn: wasOptIn) }
        self.policy = policy
    }

    /// Whether anything is counted for her.
    var needsLedger: Bool { message.badgeIncrement != nil || hasCaps }
    var hasCaps: Bool { purpose?.caps.isEmpty == false }

    func isRefused(by addressee: Addressee?) -> Bool {
        purpose?.isEnabled(for: addressee?.person) == false || addressee?.keepsOff(purpose) == true
    }

    /// `start` is when the notification started. A token that is not registered has nothing to be filtered by.
    func leavesOut(_ addressee: Addressee?, start: Timestamp) -> Bool {
        addressee.flatMap { message.filter?.admits($0, asOf: start) } == false
    }

    /// If it is now within the person's quiet hours, what to do and when they end. Otherwise nil.
    func quietHours(of addressee: Addressee?, on provider: ProviderKind, now: Timestamp) -> (
        action: Purpose.QuietAction, end: Timestamp
    )? {
        guard let purpose, let hours = purpose.quietHours(for: addressee?.person),
            message.keepsQuietHours(on: provider),
            let end = hours.end(ofWindowAt: now, in: addressee?.timeZone ?? policy.timeZone)
        else { return nil }
        let mustWait: Bool = purpose.duringQuietHours == .silent && !message.canBeSilenced(on: provider)
        return (mustWait ? .hold : purpose.duringQuietHours, end)
    }

    /// A note for the log when quiet hours were judged in a fallback zone instead of the person's own.
    func caveat(for addressee: Addressee?) -> String? { Caveat.zone(of: addressee, fallback: policy.timeZone) }

    enum CapStanding: Equatable {
        case open, reached
        /// The cap is reached only if pushes that have not yet left are counted. The last of them was claimed at `since`.
        case reserved(since: Timestamp)
    }

    /// A refusal is noted in the account too, so that all her devices get the notification or none does.
    func checkCaps(_ account: inout Account, now: Timestamp) -> CapStanding {
        if account.entry == nil, let purpose, account.ledger.hasReachedCap(of: purpose, now: now) {
            guard account.ledger.hasReachedCap(of: purpose, now: now, countsReserved: false) else {
                return .reserved(since: account.ledger.uses.last(where: \.isReserved)?.time ?? now)
            }
            account.entry = .capped
            account.ledger.neededUntil = max(account.ledger.neededUntil, now)
        }
        return account.entry == .capped ? .reached : .open
    }

    func lacksTag(for addressee: Addressee?) -> Bool {
        message.personalization?.lacksTag(for: addressee, language: message.language(for: addressee?.locale)) == true
    }

    /// Her own copy of the message, in her language. Nil when the shared one will do.
    func tailored(for addressee: Addressee?, badge: Int?, isSilent: Bool) -> Message? {
        guard message.personalization != nil || badge != nil || message.countsUnread || isSilent else { return nil }
        return message.tailored(
            language: message.language(for: addressee?.locale), filling: Filling(for: addressee, under: policy),
            badge: badge, isSilent: isSilent)
    }
}
