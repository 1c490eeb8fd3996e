import Basics
import Model

/// Reads and deletes inbox items. As a result, the user's waiting pushes for those items end, the backend is not told that she missed them,
/// and her other devices get a withdrawal.
struct Dismissing {
    /// The most queued pushes that one change searches for the user's. Those of larger notifications end when they fall due.
    private static let searchedPushes: Int = 1000
    private static let searchedDevices: Int = 100

    private let inboxes: InboxSet
    private let purposes: PurposeLimit
    private var work: UnitOfWork { inboxes.work }

    /// Items outside `purposes` are neither changed nor counted.
    init(_ work: UnitOfWork, within purposes: PurposeLimit = .all) {
        inboxes = InboxSet(work)
        self.purposes = purposes
    }

    /// Gives how many unread items are left. `origin` is as in a `Dismissal`.
    func apply(_ change: InboxChange, for owner: Inbox.Owner, from origin: Int) throws -> Int {
        try inboxes.load([owner])
        guard let entry = inboxes[owner] else { return 0 }
        try apply(change, to: entry, from: origin)
        try inboxes.write()
        guard purposes.isLimited else { return entry.inbox.unread }
        return try work.storage.items(in: entry.inbox.id, within: purposes).count { $0.readAt == nil }
    }

    /// Marks items as read, on the first `opened` receipt from a device that has a user.
    func noteOpened(_ openings: [(notification: OpenNotification, device: Device)]) throws {
        let opened: [(owner: Inbox.Owner, notification: OpenNotification, origin: Int)] = openings.compactMap {
            notification, device in
            device.user.map {
                (Inbox.Owner(app: notification.record.app, user: $0), notification, Inbox.Dismissal.origin(of: device))
            }
        }
        try inboxes.load(opened.map(\.owner))
        try inboxes.loadReceptions(opened.compactMap { inboxes[$0.owner]?.key(for: $0.notification.id) })
        for (owner, notification, origin) in opened {
            guard let entry = inboxes[owner] else { continue }
            entry[notification.id]?.watch = nil
            if entry[notification.id]?.hasItem == true { try apply(.read([notification.id]), to: entry, from: origin) }
            // A device may be in an earlier time zone than its user, and open the push before her item exists. The item then appears as
            // read.
            entry[notification.id]?.isDismissed = true
        }
        try inboxes.write()
    }

    private func apply(_ change: InboxChange, to entry: InboxSet.Entry, from origin: Int) throws {
        let chosen: [ItemRecord] = change.items(
            among: try work.storage.items(in: entry.inbox.id, within: purposes))
        var unread: [ItemRecord] = chosen.filter { $0.readAt == nil }
        if case .delete = change {
            inboxes.uncount(try work.storage.removeItems(chosen.map(\.key)).get())
        } else {
            for place in unread.indices { unread[place].readAt = work.now }
            try work.storage.save(unread)
            entry.inbox.unread -= unread.count
        }
        guard !unread.isEmpty else { return }

        try inboxes.loadReceptions(unread.map(\.key))
        for item in unread {
            entry[item.key.notification]?.isDismissed = true
            entry[item.key.notification]?.watch = nil
        }
        let dismissals: [Inbox.Dismissal] = unread.map {
            Inbox.Dismissal(notification: $0.key.notification, origin: origin, setsBadge: $0.setsBadge)
        }
        if let due = entry.inbox.note(dismissals, now: work.now) {
            inboxes.schedule(.withdraw, for: entry, of: nil, at: due)
        }
        // Her claimed pushes are judged again, so that they get the new unread count too.
        work.changes.withdrawals.people.insert(PersonID.user(entry.inbox.owner.user).digest)
        try endWaitingPushes(of: unread.map(\.key.notification), for: entry.inbox.owner)
    }

    private func endWaitingPushes(of ids: [NotificationID], for owner: Inbox.Owner) throws {
        try work.load(ids).get()
        var room: Int = Self.searchedPushes
        var sending: [OpenNotification] = []
        for notification in ids.compactMap({ work[$0] }).sorted(by: { $0.queuedCount < $1.queuedCount })
        where notification.queuedCount > 0 && notification.queuedCount <= room {
            room -= notification.queuedCount
            sending.append(notification)
        }
        guard !sending.isEmpty else { return }
        let devices: [DeviceID] = try work.storage.recipients(
            ofUsers: [owner.user], in: DeviceScope(app: owner.app), limitEach: Self.searchedDevices
        ).get().joined().map(\.binding.device)
        try work.flushQueue()
        try work.cancel(try sending.map { try work.storage.takeQueued(of: $0.id, for: devices) }, because: .alreadyRead)
    }
}

extension OpenNotification {
    fileprivate var queuedCount: Int { record.notification.counts.queued }
}

/// What a user's inbox has to say about a push that is about to leave.
struct InboxStanding {
    var unread: Int = 0
    var isDismissed: Bool = false
    /// Whether the user's local time has come, but the timers have not yet added the item.
    var isItemDue: Bool = false
}

extension InboxSet {
    /// Each candidate's standing. Nil if its message does not use the inbox, or its device has no user.
    func standings(of candidates: [Claiming.Candidate]) throws -> [InboxStanding?] {
        let owners: [Inbox.Owner?] = candidates.map { candidate in
            guard candidate.notification.message?.readsInbox == true else { return nil }
            return candidate.device?.addressee?.device.user.map {
                Inbox.Owner(app: candidate.notification.record.app, user: $0)
            }
        }
        var entries: [Entry?] = owners.map { $0.flatMap { self[$0] } }
        if case let unknown = zip(owners, entries).compactMap({ $1 == nil ? $0 : nil }), !unknown.isEmpty {
            try load(unknown, locking: false)
            entries = owners.map { $0.flatMap { self[$0] } }
        }
        try loadReceptions(zip(candidates, entries).compactMap { $1?.key(for: $0.notification.id) })
        return candidates.indices.map { index in
            guard let entry = entries[index] else { return owners[index].map { _ in InboxStanding() } }
            let reception: Reception? = entry[candidates[index].notification.id]
            return InboxStanding(
                unread: entry.inbox.unread, isDismissed: reception?.isDismissed == true,
                isItemDue: reception?.appearsAt.map { $0 <= work.now } == true)
        }
    }
}

extension Message {
    var readsInbox: Bool { hasInbox || countsUnread }
}
