import Basics
import JSON
import Model

/// Tells the backend of the users whom a notification with `unopened_after` has not reached.
struct Watching {
    private let inboxes: InboxSet
    private var work: UnitOfWork { inboxes.work }

    init(_ work: UnitOfWork) { inboxes = InboxSet(work) }

    /// Updates the watches from the entries that a transaction logs for watched notifications.
    func note(_ entries: [LogEntry]) throws {
        let bindings: [BindingRecord] = try work.storage.bindings(entries.compactMap(\.binding).distinct).get()
        let users: [Binding: Name?] = Dictionary(bindings.map { ($0.binding, $0.user) }) { first, _ in first }
        try note(
            entries.compactMap { entry in
                (entry.binding.flatMap { users[$0] } ?? entry.user).map {
                    (Inbox.Owner(app: entry.app, user: $0), entry.notification, entry.status, entry.report.reason)
                }
            })
    }

    /// Tracks users with so many devices that reading them takes several steps. Until its last step, the reading counts as one pending
    /// push.
    func noteReading(of begun: [Name], ended: [Name], in notification: OpenNotification) throws {
        let (app, id): (AppID, NotificationID) = (notification.record.app, notification.id)
        for owner in begun.map({ Inbox.Owner(app: app, user: $0) }) {
            try inboxes.load([owner])
            let entry: InboxSet.Entry = try inboxes.open(owner)
            entry[id] = Reception(watching: entry.key(for: id))
            entry[id]?.watch?.expectOutcome()
        }
        try note(ended.map { (Inbox.Owner(app: app, user: $0), id, .skipped, nil) })
    }

    /// For users who get no push: their local time has come. Until now, the wait counted as one pending push.
    func noteHour(of keys: [InboxKey]) throws {
        guard !keys.isEmpty else { return }
        try inboxes.load(ids: keys.map(\.inbox))
        try work.load(keys.map(\.notification)).get()
        try note(
            keys.compactMap { key in inboxes[key.inbox].map { ($0.inbox.owner, key.notification, .skipped, nil) } })
    }

    /// Reports the users who have not opened the notification in the time allowed.
    func checkOpened(_ keys: [InboxKey]) throws {
        guard !keys.isEmpty else { return }
        try inboxes.load(ids: keys.map(\.inbox))
        try inboxes.loadReceptions(keys)
        try work.load(keys.map(\.notification)).get()
        try announce(keys.filter { inboxes[$0.inbox]?[$0.notification]?.watch != nil }.map { ($0, Watch.notOpened) })
    }

    private func note(_ outcomes: [(owner: Inbox.Owner, id: NotificationID, status: Delivery.Status, reason: String?)])
        throws
    {
        try inboxes.load(outcomes.map(\.owner))
        try inboxes.loadReceptions(outcomes.compactMap { inboxes[$0.owner]?.key(for: $0.id) })
        var unreached: [(InboxKey, String)] = []
        for (owner, id, status, reason) in outcomes {
            guard let entry = inboxes[owner] else { continue }
            switch entry[id]?.watch?.note(status, reason: reason) {
            case .goOn, nil: break
            case .startClock:
                let span: TimeSpan = work[id]?.record.notification.unopenedAfter ?? .zero
                inboxes.schedule(.checkOpened, for: entry, of: id, at: work.now + span)
            case .unreached(let reason):
                entry[id]?.watch = nil
                unreached.append((entry.key(for: id), reason))
            case .needless: entry[id]?.watch = nil
            }
        }
        try announce(unreached)
    }

    /// Ends these users' watches, announces them as unreached, and writes the inboxes.
    private func announce(_ unreached: [(key: InboxKey, reason: String)]) throws {
        let wanted: Set<NotificationID> = try work.wantingFollowUps(among: unreached.map(\.key.notification))
        let refused: Set<InboxKey> = try refused(among: unreached.map(\.key))
        for (key, reason) in unreached {
            guard let entry = inboxes[key.inbox] else { continue }
            entry[key.notification]?.watch = nil
            guard wanted.contains(key.notification) else { continue }
            let reason: String = refused.contains(key) ? Reason.optedOut.rawValue : reason
            let facts: JSON = ["notification": .integer(key.notification.number), "reason": .string(reason)]
            work.announce(
                .userUnreached, about: try inboxes.open(entry.inbox.owner).inbox.id, facts: facts.bytes,
                app: entry.inbox.owner.app)
        }
        try inboxes.write()
    }

    /// Those whose users have said no by now, to the purpose or on every device. The backend must not write to them in another way.
    private func refused(among keys: [InboxKey]) throws -> Set<InboxKey> {
        let owners: [Inbox.Owner] = keys.compactMap { inboxes[$0.inbox]?.inbox.owner }
        let profiles: [Inbox.Owner: Addressee] = try work.profiles(of: owners)
        let devices: [Inbox.Owner: [Device]] = try work.newestDevices(of: owners)
        return Set(
            keys.filter { key in
                guard let owner = inboxes[key.inbox]?.inbox.owner, let record = work[key.notification]?.record
                else { return false }
                let purpose: Purpose? = record.notification.purpose.map {
                    work.apps.policy(of: owner.app).purpose(named: $0, wasOptIn: record.isOptIn)
                }
                let person: Person? = profiles[owner]?.person
                let hers: [Addressee] = (devices[owner] ?? []).map { Addressee(device: $0, person: person) }
                return purpose?.isEnabled(for: person) == false
                    || !hers.isEmpty && hers.allSatisfy { $0.refuses(purpose) }
            })
    }
}

extension UnitOfWork {
    /// The open notifications among `ids` that have not been cancelled, replaced or recalled.
    func wantingFollowUps(among ids: [NotificationID]) throws -> Set<NotificationID> {
        guard !ids.isEmpty else { return [] }
        return Set(
            try storage.followedUp(among: ids.sortedOnce, locking: true).get().filter {
                self[$0]?.record.isCancelled == false
            })
    }

    /// Announces that users' preferences or quiet hours have changed. An event points at the user's inbox, so that it holds no name.
    func announceChoices(of users: @autoclosure () -> [Name], app: AppID) throws {
        guard apps.hasHooks, apps.profiles[app]?.hooks[.preferencesChanged] != nil else { return }
        let owners: [Inbox.Owner] = users().map { Inbox.Owner(app: app, user: $0) }
        let inboxes = InboxSet(self)
        try inboxes.load(owners)
        for owner in owners { announce(.preferencesChanged, about: try inboxes.open(owner).inbox.id, app: app) }
        try inboxes.write()
    }
}

extension PendingSend {
    func followUp(_ pseudonyms: Pseudonyms) -> FollowUp? {
        guard case .accepted(let open) = outcome, open.record.hasFollowUps else { return nil }
        return FollowUp(
            notification: open.id, label: submission.message.label.map { pseudonyms.of(label: $0, app: app) })
    }
}

extension NotificationRecord {
    /// Whether items or events may come of it after it has finished.
    var hasFollowUps: Bool { notification.unopenedAfter != nil || notification.inbox == .atLocalTime }
}
