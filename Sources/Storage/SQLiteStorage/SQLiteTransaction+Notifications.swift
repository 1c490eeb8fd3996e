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
                    StoredNotification(row: try NotificationRecord($0))
                }
            })
    }

    func takeAwakeNotifications(now: Timestamp, limit: Int) throws -> Deferred<[NotificationID]> {
        let sql: String = "SELECT id FROM notifications WHERE wake_at <= ? ORDER BY wake_at LIMIT ?"
        return Deferred(ready: try all(sql, [now, limit]) { $0.notification("id") })
    }

    func nextTimer() throws -> Deferred<Timestamp?> {
        let sql: String = """
            SELECT min(time) AS time FROM (
                SELECT min(wake_at) AS time FROM notifications WHERE wake_at IS NOT NULL
                UNION ALL SELECT min(next_at) FROM schedules)
            """
        return Deferred(ready: try first(sql) { $0.optionalTime("time") } ?? nil)
    }

    func add(_ notifications: [NotificationRecord]) throws { try writes.notifications(notifications) }

    /// Single sends finish in the order in which they came and all alike, so one statement serves a run of them.
    func save(_ notifications: [NotificationRecord]) throws {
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

    /// The only writer holds every row, so there are none.
    func replaceDeltas(_ folded: [(notification: NotificationID, delta: Int)], with new: [NotificationRecord]) {}

    func removeNotifications(_ ids: [NotificationID]) throws {
        for ids in ids.map(\.number).runs {
            let bounds: [any Parameter] = [ids.lowerBound, ids.upperBound]
            try run("DELETE FROM notifications WHERE id BETWEEN ? AND ?", bounds)
            for table in ["requests", "unlogged_audiences", "pacers", "filter_names"] {
                try run("DELETE FROM \(table) WHERE notification_id BETWEEN ? AND ?", bounds)
            }
        }
    }

    func messages(of ids: [NotificationID]) throws -> Deferred<[StoredRequest]> {
        let sql: String =
            "SELECT notification_id, format, zone_offset, message FROM requests WHERE notification_id = ?1"
        return Deferred(ready: try rows(for: ids, sql, [], StoredRequest.init(messageIn:)))
    }

    func audiences(of ids: [NotificationID]) throws -> Deferred<[StoredRequest]> {
        let sql: String = "SELECT notification_id, format, rejected, audience FROM requests WHERE notification_id = ?1"
        return Deferred(ready: try rows(for: ids, sql, [], StoredRequest.init(audienceIn:)))
    }

    func lockAudiences(of ids: [NotificationID]) throws -> Deferred<[StoredRequest]> { try audiences(of: ids) }
    func add(_ requests: [StoredRequest]) throws { try writes.requests(requests) }
    func saveAudiences(_ requests: [StoredRequest]) throws { try writes.audiences(requests) }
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

    func takeDueSchedules(now: Timestamp, limit: Int) throws -> Deferred<[ScheduleRecord]> {
        let sql: String =
            "SELECT \(NotificationRows.scheduleColumns) FROM schedules WHERE next_at <= ? ORDER BY next_at LIMIT ?"
        return Deferred(ready: try all(sql, [now, limit], ScheduleRecord.init))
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
