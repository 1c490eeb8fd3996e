import Basics
import Engine
import Model
import SQLSupport

/// A connection that only reads.
final class SQLiteReader: Connection, Reader, @unchecked Sendable {
    init(path: String) throws {
        try super.init(path: path, isReadOnly: true)
        try execute("PRAGMA cache_size = -2048; PRAGMA temp_store = MEMORY")
    }

    /// One snapshot. The write-ahead log cannot start over while it lasts.
    func read<Value>(_ calls: () throws -> Value) throws -> Value {
        try run("BEGIN")
        defer { try? run("ROLLBACK") }  // It fails only where SQLite has already ended the transaction.
        return try calls()
    }

    // MARK: Devices

    func devices(_ ids: [DeviceID], app: AppID) throws -> [Device] {
        try rows(for: ids, "SELECT \(DeviceRows.wholeColumns) FROM devices WHERE id = ?1 AND app = ?2", [app]) {
            try StoredDevice($0).device
        }
    }

    func deviceCandidates(_ query: DeviceQuery, before: Int, app: AppID, limit: Int) throws -> [Candidate] {
        let (source, key): (String, any Parameter) =
            if let token = query.token {
                ("SELECT id, 1 AS may_match FROM devices WHERE token = ?1", token)
            } else if let user = query.user {
                ("SELECT id, 1 AS may_match FROM devices INDEXED BY devices_by_user WHERE user = ?1", user)
            } else if let topic = query.topic {
                ("SELECT device_id AS id, 1 AS may_match FROM subscriptions WHERE topic = ?1", topic)
            } else if query.wantsRetired {
                ("SELECT id, ?1 AS may_match FROM devices INDEXED BY devices_retired WHERE retired_at IS NOT NULL", 1)
            } else {
                (
                    "SELECT id, ?1 = 0 OR interests IS NOT NULL AS may_match FROM devices INDEXED BY devices_by_app WHERE true",
                    query.tags.count
                )
            }
        return try all(
            source + " AND app = ?2 AND id < ?3 ORDER BY id DESC LIMIT ?4", [key, app, before, limit], Candidate.init)
    }

    func standings(after: Int, onlyRetired: Bool, app: AppID, limit: Int) throws -> [DeviceStanding] {
        let source: String = onlyRetired ? "devices_retired WHERE retired_at IS NOT NULL AND" : "devices_by_app WHERE"
        let sql: String =
            "SELECT \(DeviceRows.standingColumns) FROM devices INDEXED BY \(source) app = ? AND id > ? ORDER BY id LIMIT ?"
        return try all(sql, [app, after, limit], DeviceStanding.init)
    }

    func deviceCounts(app: AppID) throws -> [DeviceCohort: Int] {
        let sql: String = "SELECT app, provider, is_retired, count FROM device_counts WHERE app = ?"
        return Dictionary(try all(sql, [app]) { (try DeviceCohort($0), $0.int("count")) }, uniquingKeysWith: +)
    }

    func bindings(ofUser user: Name?, tokens: [DeviceToken], app: AppID, limit: Int) throws -> [BindingRecord] {
        func sql(by column: String) -> String {
            """
            SELECT id AS device_id, binding, token, user, NULL AS ended_at FROM devices WHERE \(column) = ?1 AND app = ?2
            UNION ALL SELECT device_id, binding, token, user, ended_at FROM former_bindings WHERE \(column) = ?1 AND app = ?2
            LIMIT ?3
            """
        }
        let byUser: [[BindingRecord]] = try map(user.map { [$0] } ?? [], sql(by: "user"), [app, limit]) {
            try $0.all(BindingRecord.init)
        }
        let byToken: [[BindingRecord]] = try map(tokens, sql(by: "token"), [app, limit]) {
            try $0.all(BindingRecord.init)
        }
        return Array((byUser + byToken).joined().prefix(limit))
    }

    func bindings(_ bindings: [Binding]) throws -> Deferred<[BindingRecord]> {
        let sql: String = """
            SELECT id AS device_id, binding, token, user, NULL AS ended_at FROM devices WHERE id = ?1 AND binding = ?2
            UNION ALL SELECT device_id, binding, token, user, ended_at FROM former_bindings WHERE device_id = ?1 AND binding = ?2
            """
        return Deferred(ready: try bindings.compactMap { try first(sql, [$0.device, $0.version], BindingRecord.init) })
    }

    func erasureTimes(of pseudonyms: [Int], app: AppID) throws -> [Int: Timestamp] {
        let sql: String = "SELECT pseudonym, erased_at FROM erasures WHERE pseudonym = ?1 AND app = ?2"
        return Dictionary(
            try rows(for: pseudonyms, sql, [app]) { ($0.int("pseudonym"), $0.time("erased_at")) }, uniquingKeysWith: max
        )
    }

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

    // MARK: People

    func ledger(of person: PersonID, app: AppID) throws -> Ledger? {
        try first(
            "SELECT id, badge, uses, needed_until FROM ledgers WHERE person = ? AND app = ?", [person.key, app],
            Ledger.init)
    }

    func record(ofUser user: Name, app: AppID) throws -> StoredPerson? {
        try first(
            "SELECT \(PeopleRows.columns) FROM people WHERE user = ? AND app = ?", [user, app], StoredPerson.init)
    }

    func users(before: Int, app: AppID, limit: Int) throws -> [StoredPerson] {
        let sql: String = """
            SELECT \(PeopleRows.columns) FROM people INDEXED BY people_by_app
            WHERE app = ? AND user IS NOT NULL AND number < ?
            ORDER BY number DESC LIMIT ?
            """
        return try all(sql, [app, before, limit], StoredPerson.init)
    }

    // MARK: Notifications

    func notifications(_ ids: [NotificationID], app: AppID) throws -> [Notification] {
        let sql: String = """
            SELECT \(NotificationRows.columns), rejected FROM notifications JOIN requests ON notification_id = id
            WHERE id = ?1 AND app = ?2
            """
        return try rows(for: ids, sql, [app], Notification.init)
    }

    func notificationCandidates(_ query: NotificationQuery, ids: Range<Int>, app: AppID, limit: Int) throws
        -> [Candidate]
    {
        let source: String =
            switch query.narrowestIndex {
            case .user:
                "scheduled_users JOIN notifications ON id = notification_id WHERE user = ?5 AND scheduled_users.app = ?1"
            case .trace: "notifications INDEXED BY notifications_by_trace WHERE trace_id = ?5"
            case .label: "notifications WHERE label = ?5 AND app = ?1"
            case .scheduled: "notifications INDEXED BY notifications_scheduled WHERE status = 3 AND app = ?1"
            case .broadcast: "notifications INDEXED BY notifications_broadcast WHERE is_broadcast = 1 AND app = ?1"
            case .purpose: "notifications WHERE purpose = ?5 AND app = ?1"
            case .none: "notifications NOT INDEXED WHERE true"
            }
        let sql: String = """
            SELECT id, notifications.app = ?1 AND status = coalesce(?2, status) AND (?7 IS NULL OR sent_by IS ?7) AS may_match
            FROM \(source) AND id >= ?3 AND id < ?4
            ORDER BY id DESC LIMIT ?6
            """
        return try all(
            sql, [app, query.status?.code, ids.lowerBound, ids.upperBound, query.indexKey, limit, query.sender],
            Candidate.init)
    }

    func summaries(of ids: [NotificationID], app: AppID) throws -> [RequestSummary] {
        let sql: String = """
            SELECT id, label, trace_id, trace_parent, CASE WHEN length(CAST(message AS BLOB)) <= ?3 THEN message END AS message
            FROM notifications JOIN requests ON notification_id = id
            WHERE id = ?1 AND app = ?2
            """
        return try rows(for: ids, sql, [app, Headline.messageLimit], RequestSummary.init)
    }

    func oldestNotifications(after: Int, limit: Int) throws -> [(record: NotificationRecord, isKeyed: Bool)] {
        let sql: String = """
            SELECT \(NotificationRows.columns), is_keyed FROM notifications JOIN requests ON notification_id = id
            WHERE id > ? ORDER BY id LIMIT ?
            """
        return try all(sql, [after, limit]) { (try NotificationRecord($0), $0.flag("is_keyed")) }
    }

    func notifications(filteringBy names: [String], app: AppID) throws -> [NotificationID] {
        try map(names, "SELECT notification_id FROM filter_names WHERE name = ?1 AND app = ?2", [app]) {
            try $0.all { $0.notification("notification_id") }
        }.flatMap(\.self)
    }

    func notificationsNotWhollyLogged(app: AppID) throws -> [NotificationID] {
        let sql: String = """
            SELECT id FROM notifications INDEXED BY notifications_to_wake WHERE app = ?1 AND wake_at IS NOT NULL
            UNION ALL SELECT id FROM unlogged_audiences CROSS JOIN notifications ON id = notification_id WHERE app = ?1
            """
        return try all(sql, [app]) { $0.notification("id") }
            + claimBundles(where: "lane >> 12 = ?", [app]).flatMap(\.pushes).map(\.notification)
    }

    func auditEntries(before: Cursor, since: Timestamp, limit: Int) throws -> [(number: Int, entry: AuditEntry)] {
        let sql: String = """
            SELECT \(ControlRows.auditColumns) FROM audit INDEXED BY audit_by_time
            WHERE at BETWEEN ?3 AND ?1 AND (at, number) < (?1, ?2)
            ORDER BY at DESC, number DESC LIMIT ?4
            """
        return try all(sql, [before.major, before.minor, since, limit]) { ($0.int("number"), try AuditEntry($0)) }
    }

    func schedules(ids: Range<Int>, app: AppID, limit: Int) throws -> [ScheduleRecord] {
        let sql: String =
            "SELECT \(NotificationRows.scheduleColumns) FROM schedules WHERE app = ? AND id >= ? AND id < ? ORDER BY id DESC LIMIT ?"
        return try all(sql, [app, ids.lowerBound, ids.upperBound, limit], ScheduleRecord.init)
    }

    func channel(_ id: ChannelID, app: AppID) throws -> BroadcastChannel? {
        try first(
            "SELECT id, stores_latest, created_at FROM channels WHERE app = ? AND id = ?", [app, id.description],
            BroadcastChannel.init)
    }

    func channels(before: Int, app: AppID, limit: Int) throws -> [(number: Int, channel: BroadcastChannel)] {
        let sql: String =
            "SELECT number, id, stores_latest, created_at FROM channels WHERE app = ? AND number < ? ORDER BY number DESC LIMIT ?"
        return try all(sql, [app, before, limit]) { ($0.int("number"), try BroadcastChannel($0)) }
    }
}
