import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: QueueWriting {
    private static let selectDue: String = """
        SELECT \(QueueRows.columns) FROM queue
        WHERE lane = ?1 AND flow = ?2 AND due <= ?3
        ORDER BY due, id LIMIT ?4
        """

    func enqueue(_ pushes: [QueuedPush]) throws { try writes.queue(pushes) }

    func takeDue(from queue: QueueID, now: Timestamp, limit: Int) throws -> Deferred<
        (pushes: [QueuedPush], nextDue: Timestamp?)
    > {
        let key: [any Parameter] = [queue.lane.code, queue.flow.code]
        let pushes: [QueuedPush] = try all(Self.selectDue, key + [now, limit], QueuedPush.init)
        if let last = pushes.last {
            // Two ranges, because SQLite would end a range of (due, id) only where `due` does.
            try run("DELETE FROM queue WHERE lane = ? AND flow = ? AND due < ?", key + [last.due])
            try run("DELETE FROM queue WHERE lane = ? AND flow = ? AND due = ? AND id <= ?", key + [last.due, last.id])
        }
        let nextDue: Timestamp?? = try first("SELECT min(due) AS due FROM queue WHERE lane = ? AND flow = ?", key) {
            $0.optionalTime("due")
        }
        return Deferred(ready: (pushes, nextDue ?? nil))
    }

    func takeExpiring(of id: NotificationID, by time: Timestamp, limit: Int) throws -> Deferred<
        (pushes: [QueuedPush], nextExpiry: Timestamp?)
    > {
        let sql: String = """
            SELECT \(QueueRows.columns) FROM queue
            WHERE notification_id = ? AND expires_at <= ?
            ORDER BY expires_at, id LIMIT ?
            """
        let pushes: [QueuedPush] = try dequeue(all(sql, [id, time, limit], QueuedPush.init))
        let next: Timestamp?? = try first("SELECT min(expires_at) AS time FROM queue WHERE notification_id = ?", [id]) {
            $0.optionalTime("time")
        }
        return Deferred(ready: (pushes, next ?? nil))
    }

    func takeQueued(of id: NotificationID, to tokens: [DeviceToken]) throws -> Deferred<[QueuedPush]> {
        let wanted: Set<DeviceToken> = Set(tokens)
        let sql: String = "SELECT \(QueueRows.columns) FROM queue WHERE notification_id = ? AND token IS NOT NULL"
        return Deferred(
            ready: try dequeue(all(sql, [id], QueuedPush.init).filter { $0.token.map(wanted.contains) == true }))
    }

    func addClaims(_ pushes: [QueuedPush]) throws { try writes.claims(ClaimBundle.bundles(of: pushes)) }

    /// Nobody can take over the claims of the only node.
    func endClaims(_ ids: [Int]) throws -> Deferred<Set<Int>> {
        let ended: [ClosedRange<Int>] = ids.sorted().runs
        var remaining: [QueuedPush] = []
        var keys: [Int] = []
        for bundle in try claimBundles(around: ids) {
            let own: [Int] = bundle.ids
            let count: Int = own.count(where: ended.holds)
            if count > 0 { keys.append(bundle.key) }
            if count > 0, count < own.count { remaining += bundle.pushes.filter { !ended.holds($0.id) } }
        }
        try run("DELETE FROM claims WHERE id = ?1", for: keys)
        try addClaims(remaining)
        return Deferred(ready: [])
    }

    func takeAbandonedClaims(limit: Int) throws -> Deferred<[QueuedPush]> {
        let bundles: [ClaimBundle] = try claimBundles(where: "claimant <> ? LIMIT ?", [claimant.number, limit])
        var pushes: [QueuedPush] = []
        for bundle in bundles where pushes.count < limit {
            pushes += bundle.pushes
            try run("DELETE FROM claims WHERE id = ?", [bundle.key])
        }
        return Deferred(ready: pushes)
    }

    func depths(of apps: [AppID]) throws -> Deferred<[Lane: Int]> {
        let depths: [(Lane, Int)] = try apps.map(Lane.codes).flatMap { lanes in
            try all(
                "SELECT lane, depth FROM queue_depths WHERE lane >= ? AND lane < ?",
                [lanes.lowerBound, lanes.upperBound]
            ) {
                (try Lane(code: $0.int("lane")), $0.int("depth"))
            }
        }
        return Deferred(ready: Dictionary(depths, uniquingKeysWith: +))
    }

    func adjustDepths(by changes: [Lane: Int]) throws { try writes.depths(Array(changes)) }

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

    func lockNamedParts(of id: NotificationID) throws -> Deferred<[FanOutPart]> {
        let sql: String =
            "SELECT \(QueueRows.partColumns) FROM fan_out_parts WHERE notification_id = ? AND stage BETWEEN ? AND ?"
        return Deferred(
            ready: try all(sql, [id, FanOutPart.Stage.names.code, FanOutPart.Stage.user.code], FanOutPart.init))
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

    func takePacers(of ids: [NotificationID]) throws -> Deferred<[NotificationID: Pacer]> {
        let sql: String = "SELECT spent_until, booked_until FROM pacers WHERE notification_id = ?1"
        return Deferred(
            ready: Dictionary(uniqueKeysWithValues: zip(ids, try map(ids, sql) { try $0.first(Pacer.init) ?? Pacer() }))
        )
    }

    func save(_ pacers: [NotificationID: Pacer]) throws { try writes.pacers(Array(pacers)) }

    func collapseMarks(_ keys: [CollapseMark.Key]) throws -> Deferred<[CollapseMark]> {
        let statement: Statement = try statement(
            """
            SELECT collapse, recipient, app, due, notification_id, push_id, 0 AS is_claimed
            FROM collapse_marks WHERE collapse = ? AND recipient = ?
            """)
        var marks: [CollapseMark] = try keys.compactMap { key in
            statement.bind(key.collapse, at: 1)
            statement.bind(key.recipient, at: 2)
            return try statement.first(CollapseMark.init)
        }
        let claimed: [ClosedRange<Int>] = try claimBundles(around: marks.map(\.push)).flatMap(\.ids).sorted().runs
        for index in marks.indices { marks[index].isClaimed = claimed.holds(marks[index].push) }
        return Deferred(ready: marks)
    }

    func save(_ marks: [CollapseMark]) throws { try writes.collapseMarks(marks) }

    private func dequeue(_ pushes: [QueuedPush]) throws -> [QueuedPush] {
        for push in pushes {
            try run(
                "DELETE FROM queue WHERE lane = ? AND flow = ? AND due = ? AND id = ?",
                [push.queue.lane.code, push.queue.flow.code, push.due, push.id])
        }
        return pushes
    }
}
