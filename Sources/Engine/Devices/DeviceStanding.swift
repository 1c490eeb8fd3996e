import Basics
import Model

/// The rules behind the promise that no push reaches a device's later user, and those on retiring devices.
extension StoredDevice {
    /// The record after a change, and the binding that the change has ended, if it has. Nil for `new` deletes.
    func changed(to new: Device?, now: Timestamp) -> (record: StoredDevice?, ended: BindingRecord?) {
        var record: StoredDevice = self
        record.device = new ?? device
        guard device.token != new?.token || device.user != new?.user else { return (record, nil) }
        record.bindingVersion += 1
        // What waits for a device that had no user may go on to its first one.
        if device.user != nil, device.user != new?.user { record.ownerVersion = record.bindingVersion }
        let binding: Binding = Binding(device: device.id, version: bindingVersion)
        return (
            new == nil ? nil : record,
            BindingRecord(binding: binding, token: device.token, user: device.user, endedAt: now)
        )
    }
}

extension Device {
    /// Whether only the time of its registration differs.
    func isRenewal(of earlier: consuming Device) -> Bool {
        earlier.registeredAt = registeredAt
        return self == earlier
    }

    /// Whether `Admission` sees no difference that could keep a push back.
    func isJudged(like other: Device) -> Bool {
        hasOptedOut == other.hasOptedOut && interests == other.interests && installation == other.installation
            && locale == other.locale && timeZone == other.timeZone && appVersion == other.appVersion
    }
}

extension PersonID {
    /// The people without a name who end with a change to a device. Nil stands for a device that is new, or deleted. An
    /// installation outlives its tokens, and ends when a user signs in there.
    static func forgotten(when old: Device?, becomes new: Device?) -> [PersonID] {
        var people: [PersonID] = []
        if let old, case .device = PersonID(of: old), new.map(PersonID.init) != .device(old.id) {
            people.append(.device(old.id))
        }
        if new?.user != nil, let installation = new?.installation, old?.user == nil || old?.installation != installation
        {
            people.append(.installation(installation))
        }
        return people
    }
}

extension DeviceStanding {
    /// What a provider says about a token holds only while the device still has that token.
    mutating func apply(_ update: Settlement.DeviceUpdate, about token: DeviceToken, reason: String, now: Timestamp) {
        guard token == self.token else { return }
        switch update {
        case .environment(let found):
            environment = found
        case .retire(let asOf):
            let hasRegisteredSince: Bool = asOf.map { registeredAt ?? .distantPast > $0 } ?? false
            if retirement == nil, !hasRegisteredSince { retirement = Device.Retirement(reason: reason, at: now) }
        }
    }

    /// For a device that was created before `cutoff`.
    mutating func retire(ifSilentSince cutoff: Timestamp, now: Timestamp) {
        guard retirement == nil, registeredAt ?? .distantPast < cutoff else { return }
        retirement = Device.Retirement(reason: "Stale", at: now)
    }

    /// An opt-out is undone only when its reason is named.
    func isRestored(byReason reason: String?, retiredSince: Timestamp?) -> Bool {
        guard let retirement, retirement.at >= retiredSince ?? retirement.at else { return false }
        return reason.map { $0 == retirement.reason } ?? (retirement.reason != ImportedDevice.optedOut)
    }
}
