import Basics
import Engine
import Model

/// A rule's refusal is returned, not thrown: throwing would fail every other write in the commit.
extension Writer {
    func register(_ registration: Registration, app: StoredApp, now: Timestamp) throws -> Result<
        (device: Device, isNew: Bool), any Error
    > {
        let holder = try database.device(token: registration.token, app: app.id)
        let previous = try registration.previousToken.flatMap { try database.device(token: $0, app: app.id) }
        let existing: StoredDevice?
        switch Result(catching: { try registration.subject(previous: previous?.device, holder: holder?.device) }) {
        case .success(let subject): existing = subject?.id == holder?.device.id ? holder : previous
        case .failure(let refusal): return .failure(refusal)
        }
        let current =
            try existing?.device
            ?? Device(id: DeviceID(number: coordinator.nextID(.device)), token: registration.token, createdAt: now)
        let siblings = try siblings(of: current.id, in: registration.installation ?? current.installation, app: app)
            .filter { $0.device.id != holder?.device.id }
        let result = Result { try registration.applied(to: current, siblings: siblings.map(\.device), now: now) }
        if case .success(let device) = result {
            if let holder, holder.device.id != device.id { try replace(holder, with: nil, app: app, now: now) }
            try replace(existing, with: device, app: app, now: now)
            try share(device.user, with: siblings, app: app, now: now)
        }
        return result.map { ($0, existing == nil) }
    }

    func add(_ rows: [ImportedDevice], to earlier: ImportProgress, app: StoredApp, now: Timestamp) throws
        -> ImportProgress
    {
        var progress = earlier
        for row in rows {
            let existing = try database.device(token: row.fields.token, app: app.id)
            // A file may hold a token twice, and its opt-out must win whichever comes first.
            let isRepeatedOptOut =
                row.retiredBecause == ImportedDevice.optedOut
                && existing?.device.id.number ?? 0 >= progress.firstCreated?.number ?? .max
            let current =
                try existing?.device
                ?? Device(
                    id: DeviceID(number: progress.isDryRun ? 0 : coordinator.nextID(.device)), token: row.fields.token,
                    createdAt: now)
            guard existing == nil || progress.overwrites || isRepeatedOptOut,
                let device = try? row.applied(to: current, now: now)
            else {
                progress.skipped += 1
                continue
            }
            if existing == nil { progress.created += 1 } else { progress.updated += 1 }
            guard !progress.isDryRun else { continue }
            if existing == nil { progress.firstCreated = progress.firstCreated ?? device.id }
            try replace(existing, with: device, app: app, now: now)
            try share(
                device.user, with: try siblings(of: device.id, in: device.installation, app: app), app: app, now: now)
        }
        return progress
    }

    func patch(_ id: DeviceID, with patch: DevicePatch, app: StoredApp, now: Timestamp) throws -> Result<
        Device?, any Error
    > {
        guard let existing = try database.device(id, app: app.id) else { return .success(nil) }
        let result = Result { try patch.applied(to: existing.device) }
        if case .success(let device) = result {
            try replace(existing, with: device, app: app, now: now)
            try share(device.user, with: try siblings(of: id, in: device.installation, app: app), app: app, now: now)
        }
        return result.map(\.self)
    }

    func delete(_ id: DeviceID, app: StoredApp, now: Timestamp) throws -> Bool {
        guard let existing = try database.device(id, app: app.id) else { return false }
        try replace(existing, with: nil, app: app, now: now)
        return true
    }

    func signOut(_ selection: DeviceSelection, app: StoredApp, now: Timestamp) throws {
        guard let chosen = try devices(in: selection, app: app).first else { return }
        let siblings = try siblings(of: chosen.device.id, in: chosen.device.installation, app: app)
        try share(nil, with: [chosen] + siblings, app: app, now: now)
    }

    func unregister(_ selection: DeviceSelection, app: StoredApp, now: Timestamp) throws {
        for existing in try devices(in: selection, app: app) { try replace(existing, with: nil, app: app, now: now) }
    }

    /// Does one stretch of the retired devices, and returns where the next starts, if there is one.
    func restore(reason: String?, since: Timestamp?, after: Int, app: StoredApp) throws -> (count: Int, next: Int?) {
        let last = try database.sql(
            "SELECT id FROM devices WHERE app = ? AND retired_at IS NOT NULL AND id > ? ORDER BY id LIMIT 1 OFFSET 2000"
        ).bind(app.id).bind(after).first { $0.int() }
        try database.sql(
            """
            UPDATE devices INDEXED BY devices_retired SET retired_at = NULL, retired_reason = NULL
            WHERE app = ? AND id > ? AND id <= ? AND retired_at IS NOT NULL AND retired_at >= ?
                AND retired_reason = coalesce(?, nullif(retired_reason, ?))
            """
        ).bind(app.id).bind(after).bind(last ?? .max).bind(since?.milliseconds ?? .min).bind(reason).bind(
            ImportedDevice.optedOut
        ).run()
        return (try database.changedRows, last)
    }

    func learn(_ deviceUpdate: Settlement.DeviceUpdate, from settlement: Settlement, app: Int, now: Timestamp) throws {
        let push = settlement.push
        guard let device = push.binding?.device.number else { return }
        switch deviceUpdate {
        case .environment(let environment):
            try database.sql("UPDATE devices SET environment = ? WHERE id = ? AND token = ?")
                .bind(environment.code).bind(device).bind(push.token.text).run()
        case .retire(let asOf):
            try database.sql(
                """
                UPDATE devices SET retired_at = ?, retired_reason = ?
                WHERE id = ? AND token = ? AND retired_at IS NULL AND (registered_at IS NULL OR registered_at <= ?)
                """
            ).bind(now).bind(settlement.report.reason ?? "").bind(device).bind(push.token.text).bind(
                asOf?.milliseconds ?? .max
            ).run()
            if try database.changedRows == 1 { try announce(.deviceRetired, about: device, app: app, now: now) }
        }
    }

    private func devices(in selection: DeviceSelection, app: StoredApp) throws -> [StoredDevice] {
        let candidates =
            if let token = selection.token {
                [try database.device(token: token, app: app.id)].compactMap(\.self)
            } else {
                try database.devices(installation: selection.installation, app: app.id)
            }
        return candidates.filter { selection.includes($0.device) }
    }

    private func siblings(of id: DeviceID, in installation: Installation?, app: StoredApp) throws -> [StoredDevice] {
        try database.devices(installation: installation, app: app.id).filter { $0.device.id != id }
    }

    private func share(_ user: Name?, with devices: [StoredDevice], app: StoredApp, now: Timestamp) throws {
        for existing in devices where existing.device.user != user {
            var device = existing.device
            device.setUser(user)
            try replace(existing, with: device, app: app, now: now)
        }
    }

    /// Every change of a device's token, user or topics goes through here, which keeps the other tables true.
    func replace(_ old: StoredDevice?, with new: Device?, app: StoredApp, now: Timestamp) throws {
        var (binding, ownerBinding) = (old?.binding ?? 0, old?.ownerBinding ?? 0)
        if let old = old?.device, old.token != new?.token || old.user != new?.user {
            try database.sql("INSERT INTO former_bindings VALUES (?, ?, ?, ?, ?, ?)")
                .bind(old.id.number).bind(binding).bind(app.id).bind(old.token.text).bind(old.user?.text).bind(now)
                .run()
            binding += 1
            if old.user != nil, old.user != new?.user { ownerBinding = binding }
            changes.withdrawals.devices.insert(old.id)
        }
        let (oldTopics, newTopics) = (old?.device.interests.topics ?? [:], new?.interests.topics ?? [:])
        let id = (new ?? old?.device)?.id.number
        for topic in oldTopics.keys where newTopics[topic] == nil {
            try database.sql("DELETE FROM subscriptions WHERE app = ? AND topic = ? AND device_id = ?")
                .bind(app.id).bind(topic.text).bind(id).run()
        }
        for topic in newTopics.keys where oldTopics[topic] == nil {
            try database.sql("INSERT INTO subscriptions VALUES (?, ?, ?)").bind(app.id).bind(topic.text).bind(id).run()
        }
        guard let new else { return try database.sql("DELETE FROM devices WHERE id = ?").bind(id).run() }
        try database.save(
            StoredDevice(device: new, binding: binding, ownerBinding: ownerBinding), app: app.id, isNew: old == nil)
    }
}
