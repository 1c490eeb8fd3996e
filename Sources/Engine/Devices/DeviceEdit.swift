import Basics
import Model

/// One caller's change to devices. It says what it will look at, so that the edits of a commit are loaded together.
struct DeviceEdit: Sendable {
    let app: AppID
    var tokens: [DeviceToken] = []
    var ids: [DeviceID] = []
    /// Those that the caller names.
    var installations: [Installation] = []
    /// How many devices it may create.
    var newDevices: Int = 0
    /// The installations whose members it will need, once its devices are known.
    var affected: @Sendable (DeviceSet) throws -> [Installation] = { _ in [] }
    var apply: @Sendable (DeviceSet) throws -> Void = { _ in }

    /// What a rule refuses is this caller's error alone. Only the storage's errors fail the commit.
    mutating func setChange<Value: Sendable>(_ change: @escaping @Sendable (DeviceSet) throws -> Value) -> JobResult<
        Value
    > {
        let result: JobResult<Value> = JobResult()
        apply = { devices in
            do { result.value = .success(try change(devices)) } catch  where !(error is StorageError) {
                result.value = .failure(error)
            }
        }
        return result
    }

    static func run(_ edits: [DeviceEdit], in work: UnitOfWork) throws {
        for (app, edits) in Dictionary(grouping: edits, by: \.app).sorted(by: { $0.key < $1.key }) {
            let devices: DeviceSet = DeviceSet(work, app: app)
            try work.storage.lockInstallations(edits.flatMap(\.installations), app: app)
            try work.storage.expectIDs(.device, count: edits.reduce(0) { $0 + $1.newDevices })
            try devices.load(tokens: edits.flatMap(\.tokens), ids: edits.flatMap(\.ids))
            try devices.load(installations: edits.flatMap { try $0.affected(devices) })
            for edit in edits { try edit.apply(devices) }
            try devices.write()
        }
    }
}

/// A rule that refuses does so before anything has been changed.
extension DeviceSet {
    /// The installation that a change concerns, unless it leaves the installation's members and their user as they are.
    func installation(affectedBy registration: Registration) throws -> Installation? {
        let current: Device? = try device(token: registration.token)
        let isUnchanged: Bool =
            registration.previousToken == nil
            && registration.installation ?? current?.installation == current?.installation
            && registration.user ?? current?.user == current?.user
        return isUnchanged ? nil : registration.installation ?? current?.installation
    }

    func register(_ registration: Registration) throws -> (device: Device, isNew: Bool) {
        let holder: Device? = try self.device(token: registration.token)
        let previous: Device? = try registration.previousToken.flatMap { try self.device(token: $0) }
        let existing: Device? = try registration.subject(previous: previous, holder: holder)
        let current: Device = try existing ?? Device(id: newID(), token: registration.token, createdAt: now)
        var siblings: [Name?] = []
        if let joined = registration.installation, joined != current.installation {
            siblings = try members(of: joined).filter { $0.key != holder?.id }.map(\.value)
        }
        var device: Device = try registration.applied(to: current, siblings: siblings, now: now)
        if let holder, holder.id != device.id {
            if holder.hasOptedOut { device.hasOptedOut = registration.hasOptedOut ?? true }
            delete(holder.id)
        }
        if existing != nil, device.isRenewal(of: current) { renew(device.id) } else { try save(device, after: current) }
        return (device, existing == nil)
    }

    func patch(_ id: DeviceID, with patch: DevicePatch) throws -> Device? {
        guard let current = try device(id) else { return nil }
        let device: Device = try patch.applied(to: current)
        try save(device, after: current)
        return device
    }

    func signOut(_ selection: DeviceSelection) throws {
        if let token = selection.token {
            guard let current = try device(token: token), selection.includes(current) else { return }
            var device: Device = current
            device.setUser(nil)
            try save(device, after: current)
        } else if let installation = selection.installation,
            try members(of: installation).contains(where: { selection.user ?? $0.value == $0.value })
        {
            try share(nil, in: installation)
        }
    }

    func unregister(_ selection: DeviceSelection) throws {
        let ids: [DeviceID] =
            if let token = selection.token {
                try device(token: token).map { [$0.id] } ?? []
            } else {
                try selection.installation.map { try members(of: $0).keys.sortedOnce } ?? []
            }
        try load(tokens: [], ids: ids)
        for id in ids where try device(id).map(selection.includes) == true { delete(id) }
    }

    func add(_ rows: [ImportedDevice], to earlier: ImportProgress) throws -> ImportProgress {
        var progress: ImportProgress = earlier
        for row in rows {
            let existing: Device? = try device(token: row.fields.token)
            // A file may hold a token twice, and its opt-out must win whichever comes first.
            let isRepeatedOptOut: Bool =
                row.isOptOut && existing?.id.number ?? 0 >= progress.firstCreated?.number ?? .max
            let current: Device =
                try existing
                ?? Device(
                    id: progress.isDryRun ? DeviceID(number: 0) : newID(), token: row.fields.token, createdAt: now)
            let isWanted: Bool = existing == nil || progress.overwrites || isRepeatedOptOut
            guard isWanted, let device = try? row.applied(to: current, now: now) else {
                progress.skipped[isWanted ? .conflict : .known, default: 0] += 1
                continue
            }
            if existing == nil { progress.created += 1 } else { progress.updated += 1 }
            guard !progress.isDryRun else { continue }
            if existing == nil { progress.firstCreated = progress.firstCreated ?? device.id }
            try save(device, after: current)
        }
        return progress
    }

    private func save(_ device: Device, after current: Device) throws {
        save(device)
        if device.user != current.user || device.installation != current.installation {
            try share(device.user, in: device.installation)
        }
    }
}
