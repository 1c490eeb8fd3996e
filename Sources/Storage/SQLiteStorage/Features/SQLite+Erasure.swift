import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: ErasureWriting {
    func removeLabels(of ids: [NotificationID]) throws {
        try run("UPDATE notifications SET label = NULL WHERE id = ?1", for: ids)
    }

    func add(_ names: [FilterName]) throws { try writes.filterNames(names) }

    func noteErasure(of pseudonym: Int, app: AppID, now: Timestamp) throws {
        try run(
            "INSERT INTO erasures VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET erased_at = max(?3, erased_at + 1)",
            [pseudonym, app, now])
    }

    func forgetMentions(of user: Name, app: AppID) throws {
        try run("DELETE FROM opt_outs WHERE user = ? AND app = ?", [user, app])
        try run("DELETE FROM filter_names WHERE name = ? AND app = ?", [user, app])
        try run("DELETE FROM scheduled_users WHERE user = ? AND app = ?", [user, app])
        try run(
            """
            UPDATE audit SET subject = NULL
            WHERE \(ControlRows.isAboutUser) AND subject = ? AND app = (SELECT name FROM apps WHERE id = ?)
            """, [user, app])
    }

    func blankHistory(user: Name, tokens: [DeviceToken], app: AppID) throws {
        try run("UPDATE former_bindings SET token = NULL, user = NULL WHERE user = ? AND app = ?", [user, app])
        try run("UPDATE former_bindings SET token = NULL WHERE token = ?1 AND app = ?2", for: tokens, [app])
        try run(
            """
            UPDATE former_tokens SET displaced_user = NULL, custody = json_remove(custody, '$.displaced')
            WHERE displaced_user = ? AND app = ?
            """, [user, app])
    }

    func blankLogEntries(_ ids: [Int]) throws {
        try run("UPDATE deliveries SET token = NULL, user = NULL WHERE id = ?1", for: ids)
    }

    func save(_ requests: [StoredRequest]) throws { try writes.requestTexts(requests) }
    func markUnlogged(_ ids: [NotificationID]) throws { try writes.unlogged(ids) }

    func takeQueued(of id: NotificationID, to tokens: [DeviceToken]) throws -> Deferred<[QueuedPush]> {
        let wanted = Set<DeviceToken>(tokens)
        let sql: String = "SELECT \(QueueRows.columns) FROM queue WHERE notification_id = ? AND token IS NOT NULL"
        return Deferred(
            ready: try dequeue(all(sql, [id], QueuedPush.init).filter { $0.token.map(wanted.contains) == true }))
    }

    func lockNamedParts(of id: NotificationID) throws -> Deferred<[FanOutPart]> {
        let sql: String =
            "SELECT \(QueueRows.partColumns) FROM fan_out_parts WHERE notification_id = ? AND stage BETWEEN ? AND ?"
        return Deferred(
            ready: try all(sql, [id, FanOutPart.Stage.names.code, FanOutPart.Stage.user.code], FanOutPart.init))
    }

    func dequeue(_ pushes: [QueuedPush]) throws -> [QueuedPush] {
        for push in pushes {
            try run(
                "DELETE FROM queue WHERE lane = ? AND flow = ? AND due = ? AND id = ?",
                [push.queue.lane.code, push.queue.flow.code, push.due, push.id])
        }
        return pushes
    }
}

extension Connection: ErasureSource {
    func erasureTimes(of pseudonyms: [Int], app: AppID) throws -> [Int: Timestamp] {
        let sql: String = "SELECT pseudonym, erased_at FROM erasures WHERE pseudonym = ?1 AND app = ?2"
        return Dictionary(
            try rows(for: pseudonyms, sql, [app]) { ($0.int("pseudonym"), $0.time("erased_at")) }, uniquingKeysWith: max
        )
    }
}

extension SQLiteReader: ErasureReading {
    func traces(of user: Name, app: AppID) throws -> UserTraces {
        var traces = UserTraces()
        traces.setAside = try all(
            "SELECT \(DeviceRows.wholeColumns) FROM set_aside AS devices WHERE user = ? AND app = ?", [user, app],
            SetAsideDevice.init)
        traces.installations = try all("SELECT digest FROM installations WHERE user = ? AND app = ?", [user, app]) {
            Installation(digest: $0.bytes("digest") ?? [])
        }
        let sql: String = """
            SELECT id, \(CustodyRows.columns) FROM devices INDEXED BY devices_by_displaced_user WHERE displaced_user = ?1 AND app = ?2
            UNION ALL SELECT NULL, \(CustodyRows.columns) FROM former_tokens WHERE displaced_user = ?1 AND app = ?2
            """
        traces.displaced = try all(sql, [user, app], UserTraces.displaced)
        return traces
    }

    func auditEntries(about user: Name, app: AppID) throws -> [AuditEntry] {
        let sql: String = """
            SELECT \(ControlRows.auditColumns) FROM audit
            WHERE \(ControlRows.isAboutUser) AND subject = ? AND app = (SELECT name FROM apps WHERE id = ?) ORDER BY number
            """
        return try all(sql, [user, app], AuditEntry.init)
    }

    func notifications(filteringBy names: [String], app: AppID) throws -> [NotificationID] {
        try map(names, "SELECT notification_id FROM filter_names WHERE name = ?1 AND app = ?2", [app]) {
            try $0.all { $0.notification("notification_id") }
        }.flatMap(\.self)
    }

    func queuePlaces(of devices: [DeviceID], app: AppID) throws -> [QueuePlace] {
        let lanes: Range<Int> = Lane.codes(ofApp: app)
        let sql: String = """
            SELECT notification_id, expires_at, id FROM queue
            WHERE lane >= ? AND lane < ? AND device_id IN (SELECT value FROM json_each(?))
            """
        return try all(sql, [lanes.lowerBound, lanes.upperBound, "\(devices.map(\.number))"], QueuePlace.init)
    }

    func notificationsNotWhollyLogged(app: AppID) throws -> [NotificationID] {
        let sql: String = """
            SELECT id FROM notifications INDEXED BY notifications_to_wake WHERE app = ?1 AND wake_at IS NOT NULL
            UNION ALL SELECT id FROM unlogged_audiences CROSS JOIN notifications ON id = notification_id WHERE app = ?1
            """
        return try all(sql, [app]) { $0.notification("id") }
            + claimBundles(where: "lane >> 12 = ?", [app]).flatMap(\.pushes).map(\.notification)
    }
}
