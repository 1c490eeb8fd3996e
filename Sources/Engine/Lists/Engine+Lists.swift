import Basics
import Model

package enum ListRefusal: Error, Sendable {
    case tooMany
    case tooLong
    case inUse
    /// The upload paused for so long that retention discarded it as abandoned.
    case tooSlow
}

/// An upload fills a new edition in many commits, and takes the list's name in the last. Retention removes the editions that
/// have no name, once nothing reads them.
extension Engine {
    /// The longest that an upload may go without adding members.
    private static let longestPause: TimeSpan = .hours(1)
    /// Adding so many members, in order, takes about as long as making one push.
    private static let membersInRow: Int = 2

    package func list(named name: Name, app: String) async throws -> UserList? {
        try await search(in: app, isBrief: true) { try $0.reader.lists(named: [name], app: $0.app).get().first }
    }

    package func lists(page request: PageRequest, app: String) async throws -> Page<UserList> {
        try await search(in: app) { search in
            let all: [UserList] = try search.reader.lists(named: nil, app: search.app).get()
            let rest: ArraySlice<UserList> = all.dropFirst(request.cursor?.major ?? 0).prefix(request.limit + 1)
            return Page(Array(zip(rest.indices.map { $0 + 1 }, rest)), limit: request.limit)
        }
    }

    package func lists(having user: Name, app: String) async throws -> [Name] {
        try await search(in: app) { try $0.reader.lists(having: user, app: $0.app) }
    }

    /// Creates or replaces a list. `next` returns the members in batches, and then nil. They are stored fastest in long, sorted runs. If
    /// anything throws, the list stays as it was.
    package func putList(
        named name: Name, app: String, by requester: Requester = .process, next: () async throws -> [Name]?
    ) async throws -> (list: UserList, isNew: Bool, erasedCount: Int) {
        let appID: AppID = try id(of: app)
        let (edition, start): (Int, Timestamp) = try await write(for: appID) { work in
            let edition: Int = try work.storage.nextID(.push)
            try work.storage.addEdition(edition, app: appID, now: work.now)
            return (edition, work.now)
        }
        do {
            var erasedCount: Int = 0
            while let members = try await next() {
                erasedCount += try await add(members, to: edition, begunAt: start, app: appID)
            }
            let (list, isNew): (UserList, Bool) = try await write(for: appID) { work in
                try work.publish(edition, as: name, app: appID, auditedIn: app, by: requester)
            }.get()
            return (list, isNew, erasedCount)
        } catch {
            // If the database failed, leave the edition for retention to remove after an hour. The last commit may even have succeeded.
            if !(error is StoreUnavailable) { try await write(for: appID) { try $0.retire(edition) } }
            throw error
        }
    }

    /// Returns whether there was such a list.
    package func deleteList(named name: Name, app: String, by requester: Requester = .process) async throws -> Bool {
        let appID: AppID = try id(of: app)
        let result: Result<Bool, ListRefusal> = try await write(for: appID) { work in
            try work.storage.lockLists(of: appID)
            guard let list = try work.storage.lists(named: [name], app: appID).get().first else {
                return .success(false)
            }
            guard try !work.storage.isInUse(list: name, app: appID).get() else { return .failure(.inUse) }
            try work.retire(list.edition)
            try work.audit(.listDelete, name.text, app: app, by: requester)
            return .success(true)
        }
        return try result.get()
    }

    /// For retention.
    func removeUnusedEditions() async throws {
        let cutoff: Timestamp = retentionTime - Self.longestPause
        try await remove(.endedListUses, for: Line.gateway, before: cutoff)
        let unused: [(edition: Int, app: AppID)] = try await write(for: Line.gateway) {
            try $0.storage.discardEditions(before: cutoff).get()
        }
        for (edition, app) in unused {
            try await remove(.members(of: edition), for: app, before: cutoff)
            try await write(for: app) { try $0.storage.removeEdition(edition) }
        }
    }

    /// Removes the user from every edition, and then from any fan-out that has stopped at her name.
    func eraseFromLists(_ erasure: Erasure, app: String) async throws {
        let appID: AppID = try id(of: app)
        try await write(for: appID, rows: 10) { try $0.storage.removeMember(erasure.user, app: appID) }
        let reading: [NotificationID] = try await search(in: app) {
            try $0.reader.notificationsReadingLists(app: $0.app)
        }
        for ids in reading.pieces(of: 20) {
            try checkRunning()
            try await write(for: appID, rows: 10 * ids.count) { work in
                for id in ids { try work.erase(erasure.user, fromListPartsOf: id) }
            }
        }
    }

    /// Returns how many were left out as erased.
    private func add(_ members: [Name], to edition: Int, begunAt start: Timestamp, app: AppID) async throws -> Int {
        var erasedCount: Int = 0
        var rest: ArraySlice<Name> = members[...]
        while !rest.isEmpty {
            try checkRunning()
            let piece: [Name] = Array(rest.prefix(commits.batchSize * Self.membersInRow))
            rest = rest.dropFirst(piece.count)
            let rows: Int = 1 + piece.count / Self.membersInRow
            let result: Result<Int, any Error> = try await write(for: app, rows: rows) { work in
                guard !work.storage.isNearlyFull else { return .failure(StoreUnavailable.full) }
                guard let size = try work.storage.lockSize(ofEdition: edition).get() else {
                    return .failure(ListRefusal.tooSlow)
                }
                let kept: [Name] = try work.withoutErased(piece, uploadedAt: start, app: app)
                let added: Int = try work.storage.add(members: kept, to: edition, now: work.now).get()
                return size + added > UserList.memberLimit ? .failure(ListRefusal.tooLong) : .success(kept.count)
            }
            erasedCount += piece.count - (try result.get())
        }
        return erasedCount
    }
}

extension UnitOfWork {
    fileprivate func publish(
        _ edition: Int, as name: Name, app: AppID, auditedIn appName: String, by requester: Requester
    )
        throws -> Result<(list: UserList, isNew: Bool), ListRefusal>
    {
        try storage.lockLists(of: app)
        guard let size = try storage.lockSize(ofEdition: edition).get() else { return .failure(.tooSlow) }
        let lists: [UserList] = try storage.lists(named: nil, app: app).get()
        let present: UserList? = lists.first { $0.name == name }
        guard present != nil || lists.count < UserList.limit else { return .failure(.tooMany) }
        if let present { try retire(present.edition) }
        try storage.setName(name, ofEdition: edition, updatedAt: now)
        try audit(.listPut, name.text, app: appName, by: requester)
        return .success((UserList(name: name, edition: edition, count: size, updatedAt: now), present == nil))
    }

    /// The users without those who have been erased, since a file of unknown age must not bring them back. A user who has a record or a
    /// device again has come back by herself, and is kept.
    fileprivate func withoutErased(_ users: [Name], uploadedAt start: Timestamp, app: AppID) throws -> [Name] {
        var erased: [Name: Timestamp] = try storage.erasureTimes(of: users, pseudonyms, app: app)
        guard !erased.isEmpty else { return users }
        let earlier: [Name] = erased.filter { $0.value <= start }.map(\.key)
        for (user, profile) in zip(earlier, try storage.profiles(of: earlier, app: app).get())
        where profile.person != nil || profile.device != nil {
            erased[user] = nil
        }
        return users.filter { erased[$0] == nil }
    }

    /// Takes an edition's name away. Retention removes the edition as soon as no notification reads it.
    fileprivate func retire(_ edition: Int) throws {
        try storage.setName(nil, ofEdition: edition, updatedAt: .distantPast)
    }

    /// Erases a user from a fan-out's parts. A part may have stopped at her name, or be hers alone if she has many devices.
    fileprivate func erase(_ user: Name, fromListPartsOf id: NotificationID) throws {
        let editions: [Name: Int] = try storage.editions(startedBy: id)
        for var part in try storage.lockNamedParts(of: id).get() {
            if part.nextMember == user, let edition = part.list.flatMap({ editions[$0] }) {
                part.nextMember = try storage.members(of: edition, from: user, limit: 1).get().first
                if part.nextMember == nil { part.names.lists = [] }
            } else if part.stage == .user, part.names.users == [user] {
                part.names.users = []
            } else {
                continue
            }
            try storage.save([part])
        }
    }
}
