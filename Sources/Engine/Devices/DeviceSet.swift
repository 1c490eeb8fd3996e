import Basics
import Model

/// Some of one app's devices, read and locked. Edits change them in memory, each seeing those before it, and the storage
/// then gets the difference.
final class DeviceSet {
    /// A class, so that looking one up copies no device.
    private final class Entry {
        let id: DeviceID
        /// Nil for one that is new.
        let original: StoredDevice?
        /// Nil for one that has been deleted.
        var current: StoredDevice?
        var isEdited: Bool = false
        /// Whether it has registered again without a change.
        var isRenewed: Bool = false

        init(_ id: DeviceID, original: StoredDevice?) {
            self.id = id
            self.original = original
            current = original
        }
    }

    private let work: UnitOfWork
    private let app: AppID
    private var entries: [DeviceID: Entry] = [:]
    private var order: [Entry] = []
    private var missing: Set<DeviceID> = []
    /// For each token that has been looked up, the device that has it now.
    private var holders: [DeviceToken: Entry?] = [:]
    /// For each installation that has been looked up, its devices' users.
    private var members: [Installation: [DeviceID: Name?]] = [:]
    /// The users that devices which have not been read yet are to get.
    private var pendingUsers: [DeviceID: Name?] = [:]
    private var endedBindings: [BindingRecord] = []

    init(_ work: UnitOfWork, app: AppID) {
        self.work = work
        self.app = app
    }

    var now: Timestamp { work.now }

    // MARK: Reading. What has not been loaded ahead is loaded when it is asked for.

    func load(tokens: [DeviceToken], ids: [DeviceID]) throws {
        holders.reserveCapacity(tokens.count)
        entries.reserveCapacity(tokens.count + ids.count)
        let tokens: [DeviceToken] = tokens.filter { holders[$0] == nil }
        let ids: [DeviceID] = ids.filter { entries[$0] == nil && !missing.contains($0) }
        guard !tokens.isEmpty || !ids.isEmpty else { return }
        for token in tokens { holders[token] = .some(nil) }
        for stored in try work.storage.lockDevices(tokens: tokens, ids: ids, app: app).get()
        where entries[stored.device.id] == nil {
            let entry: Entry = add(stored.device.id, original: stored)
            holders[stored.device.token] = entry
            if let user = pendingUsers.removeValue(forKey: entry.id) { setUser(user, of: entry.id) }
        }
        missing.formUnion(ids.filter { entries[$0] == nil })
    }

    func load(installations: [Installation]) throws {
        let installations: [Installation] = installations.distinct.filter { members[$0] == nil }
        guard !installations.isEmpty else { return }
        for (installation, stored) in zip(installations, try work.storage.members(of: installations, app: app).get()) {
            members[installation] = Dictionary(
                uniqueKeysWithValues: stored.filter { entries[$0.id] == nil }.map { ($0.id, $0.user) })
        }
        let fresh: Set<Installation> = Set(installations)
        for case let device? in entries.values.lazy.map(\.current?.device) {
            if let installation = device.installation, fresh.contains(installation) {
                members[installation]?[device.id] = .some(device.user)
            }
        }
    }

    func device(_ id: DeviceID) throws -> Device? {
        try load(tokens: [], ids: [id])
        return entries[id]?.current?.device
    }

    func device(token: DeviceToken) throws -> Device? {
        if let known = holders[token] { return known?.current?.device }
        try load(tokens: [token], ids: [])
        return holders[token]??.current?.device
    }

    /// The devices of an installation, with their users.
    func members(of installation: Installation) throws -> [DeviceID: Name?] {
        try load(installations: [installation])
        return members[installation] ?? [:]
    }

    // MARK: Changing

    func newID() throws -> DeviceID { DeviceID(number: try work.storage.nextID(.device)) }

    /// The device must be new, or have been read.
    func save(_ device: Device) { replace(device.id, with: device) }
    func delete(_ id: DeviceID) { replace(id, with: nil) }

    /// Notes that a device has registered again. Most launches of an app change nothing else.
    func renew(_ id: DeviceID) {
        guard let entry = entries[id] else { return }
        entry.current?.device.registeredAt = now
        entry.isRenewed = true
    }

    /// The tokens of one installation share its user.
    func share(_ user: Name?, in installation: Installation?) throws {
        guard let installation else { return }
        for (id, own) in try members(of: installation) where own != user {
            if entries[id] != nil {
                setUser(user, of: id)
            } else {
                pendingUsers[id] = .some(user)
                members[installation]?[id] = .some(user)
            }
        }
    }

    private func setUser(_ user: Name?, of id: DeviceID) {
        guard var device = entries[id]?.current?.device else { return }
        device.setUser(user)
        save(device)
    }

    private func add(_ id: DeviceID, original: StoredDevice?) -> Entry {
        let entry: Entry = Entry(id, original: original)
        entries[id] = entry
        order.append(entry)
        return entry
    }

    private func replace(_ id: DeviceID, with new: Device?) {
        let entry: Entry = entries[id] ?? add(id, original: nil)
        entry.isEdited = true
        if let old = entry.current {
            let (record, ended): (StoredDevice?, BindingRecord?) = old.changed(to: new, now: now)
            entry.current = record
            holders[old.device.token] = .some(nil)
            if let installation = old.device.installation { members[installation]?.removeValue(forKey: id) }
            if let ended { endedBindings.append(ended) }
            if ended != nil || new?.isJudged(like: old.device) != true { work.changes.withdrawals.devices.insert(id) }
        } else {
            entry.current = new.map { StoredDevice(app: app, device: $0) }
        }
        guard let new else { return }
        holders[new.token] = entry
        if let installation = new.installation { members[installation]?[id] = .some(new.user) }
    }

    func write() throws {
        try load(tokens: [], ids: pendingUsers.keys.sortedOnce)
        var changes: DeviceChanges = DeviceChanges(app: app, endedBindings: endedBindings)
        var forgotten: [PersonID] = []
        var counts: [DeviceCohort: Int] = [:]
        changes.renewed = order.filter { $0.isRenewed && !$0.isEdited }.map { ($0.id, now) }
        for entry in order where entry.isEdited {
            let old: Device? = entry.original?.device
            let new: Device? = entry.current?.device
            forgotten += PersonID.forgotten(when: old, becomes: new)
            if entry.original?.cohort != entry.current?.cohort {
                if let cohort = entry.original?.cohort { counts[cohort, default: 0] -= 1 }
                if let cohort = entry.current?.cohort { counts[cohort, default: 0] += 1 }
            }
            if old?.interests.topics != new?.interests.topics {
                changes.unsubscribed += Self.subscriptions(of: old, notOf: new)
                changes.subscribed += Self.subscriptions(of: new, notOf: old)
            }
            switch (entry.original, entry.current) {
            case (nil, nil): break
            case (nil, let created?): changes.created.append(created)
            case (_?, nil): changes.deleted.append(entry.id)
            case (let original?, let current?):
                if original.bindingVersion != current.bindingVersion || old?.installation != new?.installation {
                    changes.rekeyed.append(current)
                } else if old != new {
                    changes.updated.append(current)
                }
            }
        }
        try work.storage.apply(changes)
        try work.storage.adjustDeviceCounts(by: counts.filter { $0.value != 0 })
        try work.storage.forget(forgotten, app: app)
    }

    private static func subscriptions(of device: Device?, notOf other: Device?) -> [Subscription] {
        guard let device else { return [] }
        return device.interests.topics.keys.filter { other?.interests.topics[$0] == nil }.map {
            Subscription(topic: $0, device: device.id)
        }
    }
}
