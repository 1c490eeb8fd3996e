import Basics
import JSON
import Model

extension Engine {
    /// What reading or deleting costs in rows, at the least and for each item.
    private static let rowsOfChange: (least: Int, perItem: Int) = (6, 2)

    /// Throws `DeviceRefusal.notSignedIn` for an installation that is not signed in.
    package func inbox(of owner: InboxOwner, _ query: InboxQuery, app: String) async throws -> InboxPage {
        let inbox: InboxPage? = try await search(in: app, isBrief: query.page.limit <= 100) { [logger] search in
            try search.reader.user(behind: owner, app: search.app).map {
                try search.inbox(of: $0, query, logger: logger)
            }
        }
        guard let inbox else { throw DeviceRefusal.notSignedIn }
        return inbox
    }

    /// The notifications among `ids` that were recalled, or that the user has read or deleted. An app that gets no withdrawals asks this.
    package func withdrawn(among ids: Set<NotificationID>, for owner: InboxOwner, app: String) async throws
        -> [NotificationID]
    {
        try await search(in: app, isBrief: ids.count <= 100) { search in
            let (reader, app): (any Reader, AppID) = (search.reader, search.app)
            let owners: [Inbox.Owner] =
                try reader.user(behind: owner, app: app).map { [Inbox.Owner(app: app, user: $0)] } ?? []
            let keys: [InboxKey] = try reader.inboxes(of: owners, locking: false).get().flatMap { inbox in
                ids.map { InboxKey(inbox: inbox.id, notification: $0) }
            }
            let dismissed: [NotificationID] = try reader.receptions(keys).get().filter(\.isDismissed).map(
                \.key.notification)
            return
                (dismissed
                + (try reader.notifications(ids.sortedOnce, app: app).filter { $0.recalledAt != nil }.map(\.id)))
                .sortedOnce
        }
    }

    /// Gives how many unread items are left.
    package func change(
        _ change: InboxChange, inInboxOf owner: InboxOwner, app: String, by requester: Requester = .process
    ) async throws -> Int {
        let items: Int = try await mostItems(changedBy: change, inInboxOf: owner, app: app)
        let app: AppID = try id(of: app)
        let rows: Int = Self.rowsOfChange.least + items * Self.rowsOfChange.perItem
        let unread: Int? = try await write(for: app, rows: rows) { work in
            guard let user = try work.storage.user(behind: owner, app: app) else { return nil }
            let origin: Int = owner.installation.map(Inbox.Dismissal.origin) ?? 0
            try work.auditPerson(.inboxUpdate, user.text, app: app, by: requester)
            return try Dismissing(work, within: requester.purposes).apply(
                change, for: Inbox.Owner(app: app, user: user), from: origin)
        }
        guard let unread else { throw DeviceRefusal.notSignedIn }
        return unread
    }

    private func mostItems(changedBy change: InboxChange, inInboxOf owner: InboxOwner, app: String) async throws -> Int
    {
        switch change {
        case .read(let ids), .delete(let ids): return min(ids.count, Inbox.capacity)
        case .readThread, .readUpTo:
            return try await search(in: app, isBrief: true) { search in
                guard let user = try search.reader.user(behind: owner, app: search.app) else { return 0 }
                let owner = Inbox.Owner(app: search.app, user: user)
                return try search.reader.inboxes(of: [owner], locking: false).get().first?.unread ?? 0
            }
        }
    }

    /// Removes these notifications' inbox items, for retention.
    func removeItems(of ids: [NotificationID]) async throws {
        while !ids.isEmpty {
            try checkRunning()
            let limit: Int = max(1, commits.batchSize / InboxTimers.rowsOfRemoval)
            let removed: Int = try await write(for: Line.gateway, rows: commits.batchSize) {
                try $0.removeItems(of: ids, limit: limit)
            }
            if removed < limit { return }
        }
    }
}

extension InboxSource {
    /// The items whose notifications have one of the purposes.
    func items(in inbox: Int, within purposes: PurposeLimit) throws -> [ItemRecord] {
        let all: [ItemRecord] = try items(in: [inbox], collapse: nil).get()
        guard let names = purposes.names else { return all }
        let ids = Set<NotificationID>(try notifications(among: all.map(\.key.notification), withAnyOf: names).get())
        return all.filter { ids.contains($0.key.notification) }
    }

    fileprivate func user(behind owner: InboxOwner, app: AppID) throws -> Name? {
        switch owner {
        case .user(let user, _): user
        case .installation(let installation): try user(signedInOn: installation, app: app).get()
        }
    }
}

extension Search {
    /// A page ends early once it has read this much text.
    private static let pageBytes: Int = 2 << 20

    fileprivate func inbox(of user: Name, _ query: InboxQuery, logger: Logger) throws -> InboxPage {
        var result = InboxPage()
        guard let inbox = try reader.inboxes(of: [Inbox.Owner(app: app, user: user)], locking: false).get().first else {
            return result
        }
        let items: [ItemRecord] = try reader.items(in: inbox.id, within: query.purposes)
        // Count the items instead of using the stored count, which covers all purposes and, on a shared database, may be older than the
        // page.
        result.unread = items.count { $0.readAt == nil }
        let before: (Int, Int) = query.page.cursor.map { ($0.major, $0.minor) } ?? (.max, .max)
        let records: [ItemRecord] =
            items
            .filter { $0.place < before && (!query.isOnlyUnread || $0.readAt == nil) }.sorted { $0.place > $1.place }
        let shown: (count: Int, requests: [NotificationID: StoredRequest]) = try requests(
            of: records.prefix(query.page.limit))
        var (count, bytes): (Int, Int) = (0, 0)
        // Placeholders can make an item much longer than its request.
        for record in records.prefix(shown.count) where bytes <= Self.pageBytes {
            count += 1
            do {
                guard let item = try shown.requests[record.key.notification].map(record.item) else { continue }
                result.page.items.append(item)
                bytes += item.size
            } catch {
                logger.error(
                    "an inbox left out a request that cannot be read", ["id": record.key.notification.description])
            }
        }
        if count < records.count { result.page.next = Cursor(records[count - 1].place.0, records[count - 1].place.1) }
        return result
    }

    /// Loads the requests of as many leading items as fit in `pageBytes`, and at least one. Returns that number too.
    private func requests(of records: ArraySlice<ItemRecord>) throws -> (Int, [NotificationID: StoredRequest]) {
        let ids: [NotificationID] = records.map(\.key.notification).sortedOnce
        let found: [StoredRequest] = try reader.requests(ids, with: .message, byteLimit: Self.pageBytes).get()
        guard found.count == ids.count || found.reduce(0, { $0 + $1.size }) <= Self.pageBytes else {
            return try requests(of: records.prefix(max(1, min(found.count, records.count / 2))))
        }
        return (records.count, Dictionary(uniqueKeysWithValues: found.map { ($0.notification, $0) }))
    }
}

extension ItemRecord {
    fileprivate func item(of request: StoredRequest) throws -> InboxItem {
        // Drop `truncate`, or reading the message would cut off the end of a very long body.
        let json: JSON = try JSON(parsing: request.messageJSON).replacing("truncate", with: .null)
        let message = try Message(reading: json, from: .storage(zoneOffset: request.zoneOffset))
        return InboxItem(
            id: key.notification, createdAt: createdAt, readAt: readAt,
            message: message.tailored(language: language, filling: Filling(kept: tags)))
    }
}
