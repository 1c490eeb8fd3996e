import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: NotificationWriting {
    private static let selectRun: String =
        "SELECT \(NotificationRows.columns) FROM notifications WHERE id BETWEEN ? AND ?"

    func takeNotifications(_ ids: [NotificationID]) throws -> Deferred<[StoredNotification]> {
        Deferred(
            ready: try ids.map(\.number).runs.flatMap {
                try all(Self.selectRun, [$0.lowerBound, $0.upperBound]) {
                    StoredNotification(try NotificationRecord($0))
                }
            })
    }

    func takeAwakeNotifications(app: AppID, now: Timestamp, limit: Int) throws -> Deferred<[NotificationID]> {
        let sql: String = """
            SELECT id FROM notifications INDEXED BY notifications_to_wake WHERE app = ? AND wake_at <= ?
            ORDER BY wake_at LIMIT ?
            """
        return Deferred(ready: try all(sql, [app, now, limit]) { $0.notification("id") })
    }

    func nextTimers(of apps: [AppID]?) throws -> Deferred<[AppID: Timestamp]> {
        let sql: String = """
            SELECT min(time) AS time FROM (
                SELECT min(wake_at) AS time FROM notifications WHERE app = ?1 AND wake_at IS NOT NULL
                UNION ALL SELECT min(next_at) FROM schedules WHERE app = ?1)
            """
        let apps: [AppID] = try apps ?? self.apps().get().map(\.id)
        let times: [Timestamp?] = try map(apps, sql) { try $0.first { $0.optionalTime("time") } ?? nil }
        return Deferred(ready: Dictionary(uniqueKeysWithValues: zip(apps, times)).compactMapValues(\.self))
    }

    func add(_ notifications: [NotificationRecord]) throws { try writes.notifications(notifications) }

    /// Single sends finish in the order in which they came and all alike, so one statement serves a run of them.
    func save(_ notifications: [NotificationRecord], now: Timestamp) throws {
        var start: Int = 0
        while start < notifications.count {
            let standing: NotificationStanding = notifications[start].standing
            var end: Int = start + 1
            while end < notifications.count, notifications[end].id.number == notifications[end - 1].id.number + 1,
                notifications[end].standing == standing
            {
                end += 1
            }
            try writes.notificationStandings.write(
                notifications.span, at: start, through: notifications[end - 1].id.number)
            start = end
        }
    }

    /// Nobody else writes.
    func catchUp(_ records: [NotificationRecord]) -> [NotificationRecord] { records }

    func removeNotifications(_ ids: [NotificationID]) throws {
        for ids in ids.map(\.number).runs {
            let bounds: [any Parameter] = [ids.lowerBound, ids.upperBound]
            try run("DELETE FROM notifications WHERE id BETWEEN ? AND ?", bounds)
            for table in ["requests", "unlogged_audiences", "pacers", "filter_names"] {
                try run("DELETE FROM \(table) WHERE notification_id BETWEEN ? AND ?", bounds)
            }
        }
    }

    func add(_ requests: [StoredRequest]) throws { try writes.requests(requests) }
    func save(_ requests: [StoredRequest]) throws { try writes.requestTexts(requests) }
    func markUnlogged(_ ids: [NotificationID]) throws { try writes.unlogged(ids) }

    func idempotencyRecords(of keys: [(app: AppID, key: [UInt8])], since: Timestamp, now: Timestamp) throws -> Deferred<
        [IdempotencyRecord?]
    > {
        guard !keys.isEmpty else { return Deferred(ready: []) }
        // Two look-ups, because for `day IN (…)` SQLite would build a table each time.
        let statement: Statement = try statement(
            """
            SELECT app, key, request, notification_id, created_at FROM idempotency_keys
            WHERE day = ?1 AND key = ?3 AND app = ?4
            UNION ALL SELECT app, key, request, notification_id, created_at FROM idempotency_keys
            WHERE day = ?1 - 1 AND key = ?3 AND app = ?4 AND created_at > ?2
            """, [now.unixDay, since])
        return Deferred(
            ready: try keys.map { app, key in
                statement.bind(blob: key, at: 3)
                statement.bind(app, at: 4)
                return try statement.first(IdempotencyRecord.init)
            })
    }

    func add(_ records: [IdempotencyRecord]) throws { try writes.idempotencyKeys(records) }

    func takeDueSchedules(app: AppID, now: Timestamp, limit: Int, byteLimit: Int) throws -> Deferred<[ScheduleRecord]> {
        let ids: [Int] = try all(
            "SELECT id FROM schedules INDEXED BY schedules_by_time WHERE app = ? AND next_at <= ? ORDER BY next_at LIMIT ?",
            [app, now, limit]
        ) { $0.int("id") }
        let sql: String = "SELECT \(NotificationRows.scheduleColumns) FROM schedules WHERE id = ?1"
        return Deferred(
            ready: try rows(for: ids, sql, byteLimit: byteLimit, size: \.requestJSON.count, ScheduleRecord.init))
    }

    func lockSchedules(_ ids: [ScheduleID], app: AppID) throws -> Deferred<[ScheduleRecord]> {
        let sql: String = "SELECT \(NotificationRows.scheduleColumns) FROM schedules WHERE id = ?1 AND app = ?2"
        return Deferred(ready: try rows(for: ids, sql, [app], ScheduleRecord.init))
    }

    func add(_ schedule: ScheduleRecord) throws { try writes.schedules([schedule]) }
    func save(_ schedules: [ScheduleRecord]) throws { try writes.scheduleTimes(schedules) }
    func replaceRequest(of schedule: ScheduleRecord) throws { try writes.scheduleRequests([schedule]) }
    func removeSchedules(_ ids: [ScheduleID]) throws { try run("DELETE FROM schedules WHERE id = ?1", for: ids) }

    func add(_ channel: BroadcastChannel, app: AppID) throws { try writes.channels([(app, channel)]) }

    func removeChannel(_ id: ChannelID, app: AppID) throws {
        try run("DELETE FROM channels WHERE app = ? AND id = ?", [app, id.description])
    }
}
