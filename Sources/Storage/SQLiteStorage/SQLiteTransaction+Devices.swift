import Engine
import Model
import SQLSupport

extension SQLiteTransaction: DeviceWriting {
    func lockInstallations(_ ids: [Installation], app: AppID) throws -> Deferred<[StoredInstallation]> {
        let sql: String = "SELECT digest, app, user, record FROM installations WHERE digest = ?1 AND app = ?2"
        return Deferred(ready: try withSetAside(rows(for: ids, sql, [app], StoredInstallation.init)))
    }

    func lockDevices(tokens: [DeviceToken], ids: [DeviceID], app: AppID) throws -> Deferred<[StoredDevice]> {
        let select: String = "SELECT \(DeviceRows.wholeColumns) FROM devices"
        return Deferred(
            ready: try rows(for: tokens, select + " WHERE token = ?1 AND app = ?2", [app], StoredDevice.init)
                + rows(for: ids, select + " WHERE id = ?1 AND app = ?2", [app], StoredDevice.init))
    }

    func members(of installations: [Installation], app: AppID) throws -> Deferred<[[InstallationMember]]> {
        let sql: String = """
            SELECT id, token, kind, registered_at FROM devices INDEXED BY devices_by_installation
            WHERE installation = ?1 AND app = ?2
            """
        return Deferred(
            ready: try map(installations, sql, [app]) { try $0.all(InstallationMember.init) })
    }

    func apply(_ changes: DeviceChanges) throws {
        try run("DELETE FROM devices WHERE id = ?1", for: changes.deleted)
        try writes.deviceKeys(changes.rekeyed)
        try writes.deviceProfiles(changes.updated)
        try writes.deviceRenewals(changes.renewed)
        try writes.devices(changes.created)
        try writes.formerBindings(changes.endedBindings.map { (changes.app, $0) })
        for gone in changes.unsubscribed {
            try run(
                "DELETE FROM subscriptions WHERE app = ? AND topic = ? AND device_id = ?",
                [changes.app, gone.topic, gone.device])
        }
        try writes.subscriptions(changes.subscribed.map { (changes.app, $0) })

        let app: [any Parameter] = [changes.app]
        try run(
            "DELETE FROM former_tokens WHERE pseudonym = ?1 AND app = ?2", for: changes.registeredAgain,
            app)
        try writes.formerTokens(changes.formerTokens)
        try run("DELETE FROM installations WHERE digest = ?1 AND app = ?2", for: changes.removedInstallations, app)
        try writes.installations(changes.installations)
        try run(
            "DELETE FROM set_aside WHERE installation = ?1 AND app = ?2", for: changes.setAside.map(\.installation), app
        )
        try writes.setAside(changes.setAsideRows)
        try run("DELETE FROM set_aside WHERE token = ?1 AND app = ?2", for: changes.erasedTokens, app)
    }

    func lockStandings(of ids: [DeviceID]) throws -> Deferred<[DeviceStanding]> {
        Deferred(
            ready: try rows(
                for: ids, "SELECT \(DeviceRows.standingColumns) FROM devices WHERE id = ?1", [], DeviceStanding.init))
    }

    func save(_ standings: [DeviceStanding]) throws { try writes.standings(standings) }

    func adjustDeviceCounts(by changes: [DeviceCohort: Int]) throws { try writes.deviceCounts(Array(changes)) }

    func blankHistory(user: Name, tokens: [DeviceToken], app: AppID) throws {
        try run("UPDATE former_bindings SET token = NULL, user = NULL WHERE user = ? AND app = ?", [user, app])
        try run("UPDATE former_bindings SET token = NULL WHERE token = ?1 AND app = ?2", for: tokens, [app])
        try run(
            """
            UPDATE former_tokens SET displaced_user = NULL, custody = json_remove(custody, '$.displaced')
            WHERE displaced_user = ? AND app = ?
            """, [user, app])
    }

    func countMembers(of topics: [Name], range: DeviceRange, app: AppID, limit: Int) throws -> Deferred<MemberCount> {
        let members: String =
            topics.isEmpty
            ? "SELECT id FROM devices INDEXED BY devices_by_app WHERE app = ?1 AND id > ?2 AND id <= ?3"
            : "SELECT device_id AS id FROM subscriptions WHERE app = ?1 AND device_id > ?2 AND device_id <= ?3 AND topic = ?5"
        let sql: String = "SELECT count(*) AS count, max(id) AS last FROM (\(members) ORDER BY id LIMIT ?4)"
        var total: Int = 0
        for index in 0..<max(1, topics.count) {
            let parameters: [any Parameter] =
                [app, index == 0 ? range.after : 0, range.last, limit - total]
                + Array(topics.dropFirst(index).prefix(1))
            guard let (count, last) = try first(sql, parameters, { ($0.int("count"), $0.int("last")) }) else {
                continue
            }
            total += count
            if total == limit { return Deferred(ready: MemberCount(count: total, stop: (index, last))) }
        }
        return Deferred(ready: MemberCount(count: total, stop: nil))
    }
}

extension Connection {
    func withSetAside(_ installations: [StoredInstallation]) throws -> [StoredInstallation] {
        guard !installations.isEmpty else { return [] }
        let sql: String =
            "SELECT \(DeviceRows.wholeColumns) FROM set_aside AS devices WHERE installation = ? AND app = ? ORDER BY position"
        return try installations.map { found in
            var installation: StoredInstallation = found
            installation.setAside = try all(sql, [found.id, found.app], SetAsideDevice.init)
            return installation
        }
    }
}
