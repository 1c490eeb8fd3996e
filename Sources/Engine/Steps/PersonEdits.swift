import JSON
import Model

/// What came of one patch to a person.
package enum PersonChange: Sendable {
    case created(PersonRecord)
    case updated(PersonRecord)
    /// She has a record, and the caller wanted only new ones.
    case skipped
    case unknownInstallation
    case refused(InputProblem)
}

/// One caller's patch, on its way into a transaction and out of it. The writer fills it in, and then the loop reads it.
final class PersonEdit: @unchecked Sendable {
    enum Subject {
        case user(Name)
        /// Whoever is behind it.
        case installation(Installation)
    }

    let app: AppID
    let subject: Subject
    let patch: PersonPatch
    let overwrites: Bool
    let isDryRun: Bool
    fileprivate(set) var change: PersonChange = .skipped

    init(_ patch: PersonPatch, to subject: Subject, app: AppID, overwrites: Bool = true, isDryRun: Bool = false) {
        self.app = app
        self.subject = subject
        self.patch = patch
        self.overwrites = overwrites
        self.isDryRun = isDryRun
    }

    /// The edits of a commit are read and written together. Each sees those before it.
    static func run(_ edits: [PersonEdit], in work: UnitOfWork) throws {
        guard !edits.isEmpty else { return }
        for (app, edits) in Dictionary(grouping: edits, by: \.app).sorted(by: { $0.key < $1.key }) {
            let ids: [PersonID?] = try people(behind: edits, app: app, in: work.storage)
            var people: PersonSet = try PersonSet(ids.compactMap(\.self).distinct, app: app, in: work)
            for (edit, id) in zip(edits, ids) {
                edit.change = try id.map { try people.apply(edit, to: $0) } ?? .unknownInstallation
            }
            try people.write()
        }
    }

    private static func people(behind edits: [PersonEdit], app: AppID, in storage: any Transaction) throws
        -> [PersonID?]
    {
        let installations: [Installation] = edits.compactMap {
            if case .installation(let installation) = $0.subject { installation } else { nil }
        }
        try storage.lockInstallations(installations, app: app)
        var members: IndexingIterator<[[InstallationMember]]> = try storage.members(of: installations, app: app).get()
            .makeIterator()
        return edits.map { edit in
            switch edit.subject {
            case .user(let user): .user(user)
            case .installation(let installation):
                members.next()?.first.map { $0.user.map(PersonID.user) ?? .installation(installation) }
            }
        }
    }
}

/// Some of one app's people, read and locked.
private struct PersonSet {
    private let work: UnitOfWork
    private let app: AppID
    private let ids: [PersonID]
    private let original: [PersonID: StoredPerson]
    private var current: [PersonID: StoredPerson]
    private let storedBadges: [PersonID: Int]
    private var newBadges: [PersonID: Int] = [:]

    init(_ ids: [PersonID], app: AppID, in work: UnitOfWork) throws {
        self.work = work
        self.app = app
        self.ids = ids
        let people: Deferred<[StoredPerson]> = try work.storage.lockPeople(ids, app: app)
        storedBadges = Dictionary(uniqueKeysWithValues: zip(ids, try work.storage.badges(of: ids, app: app).get()))
        original = Dictionary(uniqueKeysWithValues: try people.get().map { ($0.id, $0) })
        current = original
    }

    mutating func apply(_ edit: PersonEdit, to id: PersonID) throws -> PersonChange {
        let isNew: Bool = current[id] == nil
        var stored: StoredPerson = current[id] ?? StoredPerson(app: app, id: id)
        // An empty record, such as counting a badge leaves, has nothing to protect. No record keeps an opt-out from arriving.
        let isProtected: Bool = !edit.overwrites && stored.person != Person()
        guard let patch = isProtected ? edit.patch.optOuts(notChosenBy: stored.person) : edit.patch else {
            return .skipped
        }
        do {
            stored.person = try patch.applied(to: stored.person, under: work.apps.policy(of: app))
        } catch let problem as InputProblem {
            return .refused(problem)
        }
        if !edit.isDryRun {
            // An app that only looks at its settings leaves no record behind.
            if case .installation = edit.subject, isNew, stored.person == Person(), patch.badge ?? 0 == 0 {
                current[id] = nil
            } else {
                current[id] = stored
            }
            if let badge = patch.badge { newBadges[id] = badge }
        }
        let record: PersonRecord = PersonRecord(
            id: id, person: stored.person, badge: newBadges[id] ?? storedBadges[id] ?? 0)
        return isNew ? .created(record) : .updated(record)
    }

    func write() throws {
        let changed: [StoredPerson] = ids.compactMap { current[$0]?.person == original[$0]?.person ? nil : current[$0] }
        // Ledgers come before new records, as when a badge is counted, so that the two cannot deadlock.
        try work.storage.setBadges(newBadges.filter { storedBadges[$0.key] != $0.value }, app: app, now: work.now)
        try work.storage.add(changed.filter { original[$0.id] == nil })
        try work.storage.save(changed.filter { original[$0.id] != nil })
        work.changes.withdrawals.people.formUnion(changed.map(\.id.digest))
    }
}
