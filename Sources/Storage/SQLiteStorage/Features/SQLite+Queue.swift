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
    private static let selectOne: String =
        "SELECT \(QueueRows.columns) FROM queue WHERE notification_id = ? AND expires_at = ? AND id = ?"

    func enqueue(_ pushes: [QueuedPush]) throws { try writes.queue(pushes) }

    func takeDue(from queue: QueueID, now: Timestamp, limit: Int) throws -> Deferred<
        (pushes: [QueuedPush], nextDue: Timestamp?)
    > {
        let key: [any Parameter] = [queue.lane.code, queue.flow.code]
        let pushes: [QueuedPush] = try all(Self.selectDue, key + [now, limit], QueuedPush.init)
        if let last = pushes.last {
            // Two deletions, because SQLite would bound a range of (due, id) by `due` alone.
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

    func takeQueued(at place: QueuePlace) throws -> Deferred<[QueuedPush]> {
        Deferred(
            ready: try dequeue(all(Self.selectOne, [place.notification, place.expiresAt, place.push], QueuedPush.init)))
    }

    func addClaims(_ pushes: [QueuedPush]) throws { try writes.claims(ClaimBundle.bundles(of: pushes)) }

    func claimed(among ids: [Int]) throws -> Deferred<Set<Int>> {
        let claimed: [ClosedRange<Int>] = try claimBundles(around: ids).flatMap(\.ids).sorted().runs
        return Deferred(ready: Set(ids.filter(claimed.holds)))
    }

    func queued(_ contenders: [CollapseMark.Contender]) throws -> Deferred<[QueuedPush]> {
        Deferred(
            ready: try contenders.compactMap {
                try first(Self.selectOne, [$0.entry.notification, $0.expiresAt, $0.entry.push], QueuedPush.init)
            })
    }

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

    func takePacers(of ids: [NotificationID]) throws -> Deferred<[NotificationID: Pacer]> {
        let sql: String = "SELECT spent_until, booked_until FROM pacers WHERE notification_id = ?1"
        return Deferred(
            ready: Dictionary(uniqueKeysWithValues: zip(ids, try map(ids, sql) { try $0.first(Pacer.init) ?? Pacer() }))
        )
    }

    func save(_ pacers: [NotificationID: Pacer]) throws { try writes.pacers(Array(pacers)) }

    func lockCollapseMarks(_ keys: [CollapseMark.Key]) throws -> Deferred<[CollapseMark]> {
        let statement: Statement = try statement(
            "SELECT \(QueueRows.markColumns) FROM collapse_marks WHERE collapse = ? AND recipient = ?")
        return Deferred(
            ready: try keys.compactMap { key in
                statement.bind(key.collapse, at: 1)
                statement.bind(key.recipient, at: 2)
                return try statement.first(CollapseMark.init)
            })
    }

    func save(_ marks: [CollapseMark]) throws { try writes.collapseMarks(marks) }
}

extension SQLiteReader: QueueReading {
    func waitingPushes(before: Cursor, firstNotification: Int, limit: Int) throws -> [QueuedPush] {
        // SQLite seeks by the first two columns of a row value at most, so each of the three ways of being earlier is a separate query.
        let earlier: [String] = [
            "notification_id = ?1 AND expires_at = ?2 AND id < ?3", "notification_id = ?1 AND expires_at < ?2",
            "notification_id < ?1",
        ]
        let parameters: [any Parameter] = [before.major, before.minor, before.least, firstNotification, limit]
        var pushes: [QueuedPush] = []
        for condition in earlier where pushes.count < limit {
            let sql: String = """
                SELECT \(QueueRows.columns) FROM queue INDEXED BY queue_by_notification
                WHERE \(condition) AND notification_id >= ?4
                ORDER BY notification_id DESC, expires_at DESC, id DESC LIMIT ?5
                """
            pushes += try all(sql, parameters, QueuedPush.init)
        }
        let bundles: [ClaimBundle] = try claimBundles(
            where: "first_notification <= ? AND last_notification >= ?", [before.major, firstNotification])
        pushes += bundles.flatMap(\.pushes).filter {
            $0.notification.number >= firstNotification
                && ($0.notification.number, $0.expiresAt.milliseconds, $0.id) < (
                    before.major, before.minor, before.least
                )
        }
        pushes.sort { ($0.notification.number, $0.expiresAt, $0.id) > ($1.notification.number, $1.expiresAt, $1.id) }
        return Array(pushes.prefix(limit))
    }

    func backlog(app: AppID) throws -> (count: Int, heads: [QueueHead]) {
        let lanes: Range<Int> = Lane.codes(ofApp: app)
        let bounds: [any Parameter] = [lanes.lowerBound, lanes.upperBound]
        let count: Int =
            try first("SELECT sum(depth) AS count FROM queue_depths WHERE lane >= ? AND lane < ?", bounds) {
                $0.int("count")
            } ?? 0
        guard count > 0 else { return (0, []) }
        let sql: String =
            "SELECT lane, flow, due, first_due FROM claims WHERE lane >= ? AND lane < ? ORDER BY first_due LIMIT 1"
        return (count, try queueHeads(of: app).get() + all(sql, bounds, QueueHead.init))
    }
}
