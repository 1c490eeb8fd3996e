import Model

/// What a claim has taken on its person's ledger and its collapse mark. It is spent unless the push is known not to have left.
final class Reservation: Sendable {
    struct Mark {
        let key: CollapseMark.Key
        let entry: CollapseMark.Entry
        /// Whether its purpose has a cap.
        let isCapped: Bool
    }

    let ledger: Int?
    let mark: Mark?

    private init(ledger: Int?, mark: Mark?) {
        self.ledger = ledger
        self.mark = mark
    }

    /// Nil when it has taken nothing.
    static func of(ledger: Int?, mark: Mark?) -> Reservation? {
        ledger == nil && mark == nil ? nil : Reservation(ledger: ledger, mark: mark)
    }
}

extension UnitOfWork {
    /// Gives back the reservations of claims that ended without their pushes leaving.
    func giveBack(_ unsent: [Push]) throws {
        guard !unsent.isEmpty else { return }
        // Latest first, so that badge increments are undone in reverse order.
        let counted: [(push: Push, ledger: Int)] = unsent.reversed().compactMap { push in
            push.reservation?.ledger.map { (push, $0) }
        }
        // Ledgers are locked before marks, as in a claim.
        let accounts: Deferred<[Account?]> = try storage.lockAccounts(counted.map { ($1, $0.notification) })
        let marks: Deferred<[CollapseMark]> = try storage.lockCollapseMarks(
            unsent.compactMap { $0.reservation?.mark?.key }.distinct)
        try giveBack(counted.map(\.push), to: try accounts.get())

        var byKey = Dictionary(uniqueKeysWithValues: try marks.get().map { ($0.key, $0) })
        for push in unsent {
            guard let mark = push.reservation?.mark else { continue }
            byKey[mark.key]?.giveBack(for: push.id)
            // The push may be going back to the queue, so it contends again. An existing contender came after its claim, and stays.
            if mark.isCapped, byKey[mark.key]?.contender == nil {
                byKey[mark.key]?.noteContender(mark.entry, waitingAs: push.record, now: now)
            }
        }
        try storage.save(Array(byKey.values))
    }

    /// One ledger, and one entry of it, may have been read for several pushes.
    private func giveBack(_ pushes: [Push], to accounts: [Account?]) throws {
        var ledgers: [Int: Ledger] = [:]
        var entries: [Int: [NotificationID: StoredLedgerEntry]] = [:]
        for case (let push, var account?) in zip(pushes, accounts) {
            let id: Int = account.ledger.id
            account.ledger = ledgers[id] ?? account.ledger
            if let changed = entries[id]?[push.notification] { account.entry = changed.entry }
            let hasLaterBadges: Bool = account.badge.map { $0 != account.ledger.badge } ?? false
            account.giveBack(for: push.record)
            // The badges of her other claimed pushes include this increment, so those pushes must be judged again.
            if hasLaterBadges, account.entry == nil, let person = push.person {
                changes.withdrawals.people.insert(person)
            }
            ledgers[id] = account.ledger
            entries[id, default: [:]][push.notification] = StoredLedgerEntry(
                notification: push.notification, ledger: id, entry: account.entry)
        }
        try storage.update(Array(ledgers.values))
        try storage.save(entries.values.flatMap(\.values))
    }
}
