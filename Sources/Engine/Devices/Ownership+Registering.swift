import Basics
import JSON
import Model

/// Registering, patching and importing.
extension Ownership {
    func register(_ fields: Registration) throws -> DeviceOutcome {
        let record: TokenRecord = try token(fields.token)
        let previous: TokenRecord? = try fields.previousToken.flatMap { $0 == fields.token ? nil : try token($0) }
        let (ownID, previousID): (DeviceID?, DeviceID?) = (record.device?.id, previous?.device?.id)
        let staysRetired: Bool = isClient && record.device.map(fields.repeatsEndedSubscription) == true
        if !isClient, record.device != nil, let user = fields.user, user != record.user { noteChange(to: record) }
        if !isClient, let previous, previous.device != nil { try move(previous, to: record) }

        if let id = fields.installation, !isLaunch(fields, of: record, previous: previous) {
            try attach(record, to: try installation(id), previous: previous, as: fields)
        } else {
            create(record)
            if !isClient, let user = fields.user { try give(user, to: record) }
            if fields.installation != nil { try resumeGrant(on: record) }
        }
        try describe(record, as: fields)
        if let hasOptedOut = fields.hasOptedOut { record.custody.setOptedOut(hasOptedOut, by: caller.source) }
        record.device?.registeredAt = now
        if !staysRetired { record.device?.retirement = nil }
        record.custody.isImported = false
        if isClient { record.custody.outranksUndatedRows = true }
        return outcome(for: record, isNew: record.device?.id != ownID && record.device?.id != previousID)
    }

    func patch(_ id: DeviceID, with patch: DevicePatch) throws -> DeviceOutcome {
        guard let record = try token(ofDevice: id) else { return .notFound }
        if let user = patch.user {
            if let user { try give(user, to: record) } else { try endUsers(of: record) { _ in true } }
            noteChange(to: record)
            record.custody.isImported = false
        }
        try describe(record, editing: patch.edit, with: patch.describe)
        if let hasOptedOut = patch.hasOptedOut { record.custody.setOptedOut(hasOptedOut, by: .backend) }
        if let purposes = patch.offPurposes {
            let known: Set<Name> = record.custody.offPurposes.union(record.device?.offPurposes ?? [])
            if let unknown = circumstances.policy.unknown(among: purposes.subtracting(known)).first {
                throw InputProblem(
                    "has \(unknown), which is not one of the app's purposes.", at: "off_purposes",
                    code: "unknown_purpose")
            }
            record.custody.offPurposes = purposes
        }
        return outcome(for: record, isNew: false)
    }

    /// A row never beats newer knowledge, but its explicit opt-out always counts.
    func add(_ row: ImportedDevice, overwrites: Bool) throws -> DeviceOutcome {
        let record: TokenRecord = try token(row.fields.token)
        let isNew: Bool = record.device == nil
        let time: Timestamp? = row.registeredAt.map { min($0, now) }
        // The device may have had a new token since the file was made.
        let successor: TokenRecord? = try record.custody.successor.flatMap(token(ofDevice:))
        var bringsNo: Bool = !record.custody.offPurposes.isSuperset(of: row.offPurposes)
        successor?.custody.offPurposes.formUnion(row.offPurposes)
        if row.fields.hasOptedOut == true {
            bringsNo = bringsNo || !record.custody.hasOptedOut
            record.custody.setOptedOut(true, by: .backend)
            successor?.custody.setOptedOut(true, by: .backend)
        }
        defer { record.custody.offPurposes.formUnion(row.offPurposes) }
        // A time that is still to come is a mistake, such as a local time that was read as UTC, and proves nothing.
        let trustedTime: Timestamp? = time == row.registeredAt ? time : nil
        // A table may have a row for each user that a token has had, and the latest is the present one.
        let otherRowsTime: Timestamp? = record.custody.isImported ? record.device?.registeredAt : nil
        let lead: TimeSpan = trustedTime.flatMap { time in otherRowsTime.map { time - $0 } } ?? .zero
        let followsRowOfSameFile: Bool =
            lead > .zero && row.importedSince.map { record.device?.createdAt ?? $0 >= $0 } == true
        let isOutdated: Bool = row.isOfErasedUser || record.isNewer(than: trustedTime) || lead < .zero
        // Part of a row makes or changes a device only to stop its pushes.
        let stops: Bool = row.retiredBecause != nil || isNew && row.fields.hasOptedOut == true
        let mayApply: Bool =
            (isNew || overwrites || followsRowOfSameFile)
            && (!row.isPartial || stops && (!isNew || (try? row.check()) != nil))

        // A file may hold a token twice, and its opt-out must win whichever comes first.
        if !mayApply || lead < .zero, row.retiredBecause == ImportedDevice.optedOut, record.custody.isImported,
            record.device?.isUnsubscribed == false
        {
            record.device?.retirement = Device.Retirement(reason: ImportedDevice.optedOut, at: now)
            bringsNo = true
        }
        guard mayApply else { return bringsNo ? outcome(for: record, isNew: false) : .skipped(.known) }
        guard !isOutdated else { return .skipped(.newer) }
        if var trial = record.device, (try? row.fields.describe(&trial, as: .backend)) == nil {
            return .skipped(.conflict)
        }

        create(record)
        if isNew { record.custody.isImported = true }
        if let user = row.fields.user {
            try give(user, to: record)
        } else if followsRowOfSameFile, !row.isPartial {
            try endUsers(of: record) { _ in true }
        }
        try describe(record, as: row.fields)
        let registeredAt: Timestamp? = [record.device?.registeredAt, time].compactMap(\.self).max()
        record.device?.registeredAt = registeredAt
        if record.device?.isUnsubscribed == false {
            record.device?.retirement = row.retiredBecause.map { Device.Retirement(reason: $0, at: now) }
        }
        return outcome(for: record, isNew: isNew)
    }

    /// Whether a client only repeats which token and user it has, as at most launches of an app.
    private func isLaunch(_ fields: Registration, of record: TokenRecord, previous: TokenRecord?) -> Bool {
        isClient && record.holder == fields.installation && previous == nil && fields.previousInstallation == nil
            && (fields.user == nil || fields.user == record.user && record.device?.isSignedIn == true)
    }

    private func attach(
        _ record: TokenRecord, to installation: InstallationRecord, previous: TokenRecord?, as fields: Registration
    ) throws {
        if let old = fields.previousInstallation, old != installation.id {
            try replace(
                try self.installation(old), with: installation, on: [record, previous].compactMap(\.self),
                signingInAs: fields.user)
        }
        guard !isClient || fields.user != nil || mayTake(record, by: installation) else {
            throw DeviceRefusal.tokenInUse
        }
        if !isClient {
            if let user = fields.user { try endUsers(of: record) { $0 != user } }
            if record.custody.owner != installation.id {
                // The old owner's user is not the new one's to keep or to bring back.
                if record.user != nil, record.custody.grant == nil { record.displace() }
                record.custody.displaced?.grant = nil
            }
            record.vouch(for: installation.id)
        }
        if let user = fields.user { try signIn(installation, as: user) }

        var leftBehind: TokenRecord? = isClient ? previous.flatMap { installation.hasHad($0) ? $0 : nil } : nil
        if let old = leftBehind, mayMove(old, to: record, by: installation) {
            try move(old, to: record)
            leftBehind = nil
        }
        if record.device == nil, !record.custody.isContested { record.custody.owner = installation.id }
        create(record)
        if record.holder != installation.id {
            guard installation.held.count < Self.tokenLimit else {
                throw InputProblem("already has \(Self.tokenLimit) tokens; unregister old ones.", at: "installation")
            }
            try take(record, for: installation)
        }
        if !isClient, let user = fields.user { try give(user, to: record) }
        try resumeGrant(on: record)
        if let leftBehind { try carryChoices(from: leftBehind, to: record, of: installation) }
    }

    func create(_ record: TokenRecord) {
        guard record.device == nil else { return }
        record.custody.successor = nil
        record.device = Device(id: circumstances.newID, token: record.token, createdAt: now)
    }

    private func describe(_ record: TokenRecord, as fields: Registration) throws {
        try describe(
            record, editing: { fields.edit(&$0, as: .backend) }, with: { try fields.describe(&$0, as: caller.source) })
    }

    /// Lets the caller describe the device, and notes who has set which field. What a backend's `edit` takes away from the
    /// topics and tags also goes from those that are displaced.
    private func describe(
        _ record: TokenRecord, editing edit: (inout Interests) -> Void, with change: (inout Device) throws -> Void
    ) throws {
        guard let before = record.device else { return }
        var device: Device = before
        try change(&device)
        if !isClient { record.custody.displaced?.interests.keep(whatSurvives: edit) }
        guard device != before else { return }
        record.device = device
        guard record.holder != nil else { return }
        let fields = ProfileFields(differingBetween: before, and: device)
        if isClient {
            record.custody.backendFields.subtract(fields)
        } else {
            record.custody.backendFields.formUnion(fields)
        }
    }

    private func outcome(for record: TokenRecord, isNew: Bool) -> DeviceOutcome {
        record.device.map(isNew ? DeviceOutcome.created : DeviceOutcome.updated) ?? .notFound
    }
}

extension TokenRecord {
    /// When it was last registered or signed out through the API.
    var lastHeardOf: Timestamp? {
        [custody.changedAt, custody.isImported ? nil : device?.registeredAt].compactMap(\.self).max()
    }

    /// Whether the API has spoken of it since a row's time. For a row without one, see `outranksUndatedRows`.
    fileprivate func isNewer(than time: Timestamp?) -> Bool {
        guard let time else { return custody.outranksUndatedRows }
        return lastHeardOf ?? time > time
    }
}
