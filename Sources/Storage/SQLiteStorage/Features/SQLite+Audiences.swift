import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: FanOutWriting {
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

    func fanOuts(of id: NotificationID?) throws -> Deferred<[FanOut]> {
        let sql: String =
            "SELECT DISTINCT notification_id, app, flow, excluded FROM fan_out_parts WHERE notification_id BETWEEN ? AND ?"
        return Deferred(ready: try all(sql, [id?.number ?? 0, id?.number ?? Int.max], FanOut.init))
    }

    func takeParts(of id: NotificationID, excluding excluded: Set<ProviderKind>?, limit: Int, now: Timestamp) throws
        -> Deferred<[FanOutPart]>
    {
        let sql: String = """
            SELECT \(QueueRows.partColumns) FROM fan_out_parts
            WHERE notification_id = ?1 AND excluded = coalesce(?3, excluded)
                AND stage <= coalesce((SELECT min(stage) FROM fan_out_parts WHERE notification_id = ?1 AND stage > 0), 0)
            ORDER BY stage, id LIMIT ?2 + 1
            """
        return Deferred(ready: try all(sql, [id, limit, excluded?.code], FanOutPart.init))
    }

    func add(_ parts: [FanOutPart]) throws { try writes.parts(parts) }
    func save(_ parts: [FanOutPart]) throws { try writes.partPositions(parts) }

    func remove(_ parts: [FanOutPart]) throws {
        try run("DELETE FROM fan_out_parts WHERE id = ?1", for: parts.map(\.id))
    }

    func removeAllParts(of id: NotificationID) throws -> Deferred<Int> {
        try run("DELETE FROM fan_out_parts WHERE notification_id = ?", [id])
        return Deferred(ready: changedRows)
    }

    func markReached(_ devices: [DeviceID], by id: NotificationID) throws -> Deferred<Set<DeviceID>> {
        let sql: String = "INSERT OR IGNORE INTO fan_out_reached (device_id, notification_id) VALUES (?1, ?2)"
        let areNew: [Bool] = try map(devices, sql, [id]) { statement in
            try statement.run()
            return changedRows == 1
        }
        return Deferred(ready: Set(zip(devices, areNew).filter(\.1).map(\.0)))
    }

    func reached(by id: NotificationID, in range: DeviceRange) throws -> Deferred<Set<DeviceID>> {
        let sql: String =
            "SELECT device_id FROM fan_out_reached WHERE notification_id = ? AND device_id > ? AND device_id <= ?"
        return Deferred(ready: Set(try all(sql, [id, range.after, range.last]) { $0.device("device_id") }))
    }

    func forgetReached(by ids: [NotificationID]) throws {
        try run("DELETE FROM fan_out_reached WHERE notification_id = ?1", for: ids)
    }
}
