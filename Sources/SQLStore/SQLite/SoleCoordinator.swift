import Basics
import Engine
import Model

/// The coordinator of a SQLite file's one writer, which can keep ids and claims in memory.
final class SoleCoordinator: Coordinator {
    /// What a failed transaction must put back.
    private struct State {
        /// By `IDKind`.
        var lastIDs: [Int]
        var claims: [LaneKey: LaneClaims] = [:]
        var queued: [Int: Int] = [:]
    }

    private let database: Database
    private var state: State
    private var committed: State

    init(_ database: Database) throws {
        self.database = database
        let ids = try database.sql("SELECT device, notification, push, delivery, schedule, event FROM counters").first {
            row in IDKind.allCases.map { row.int() + $0.gapAtStart() }
        }
        guard let ids else { throw DatabaseError.damaged("no counters") }
        state = State(lastIDs: ids)
        for (lane, count) in try database.sql("SELECT lane, count(*) FROM queue GROUP BY lane").all({
            ($0.int(), $0.int())
        }) {
            state.queued[try LaneKey(code: lane).app, default: 0] += count
        }
        committed = state
        // Whoever claimed these is gone.
        try database.execute("UPDATE events SET due = 0, is_claimed = 0 WHERE is_claimed = 1")
    }

    var isShared: Bool { false }

    var queued: [Int: Int] {
        get { state.queued }
        _modify { yield &state.queued }
    }

    func begin(isExclusive: Bool) {}
    func publish(_ changes: Changes) {}
    func leave() {}
    func lock(_ notification: NotificationID) {}

    func prepareToCommit() throws {
        guard state.lastIDs != committed.lastIDs else { return }
        let update = try database.sql(
            "UPDATE counters SET (device, notification, push, delivery, schedule, event) = (?, ?, ?, ?, ?, ?)")
        try state.lastIDs.reduce(update) { $0.bind($1) }.run()
    }

    func end(isCommitted: Bool) {
        if isCommitted {
            committed = state
            return
        }
        state = committed
        // After a disk has filled, this is what lets the write-ahead log start over.
        try? database.execute("PRAGMA wal_checkpoint(PASSIVE)")
    }

    /// It writes more than a small commit would, so that a disk with a few pages left does not pass for mended.
    func probe() throws {
        try database.execute("INSERT INTO write_probe VALUES (randomblob(1048576)); DELETE FROM write_probe WHERE 1")
    }

    func nextID(_ kind: IDKind) -> Int {
        state.lastIDs[kind.rawValue] += 1
        return state.lastIDs[kind.rawValue]
    }

    func lastID(_ kind: IDKind) -> Int { state.lastIDs[kind.rawValue] }
    func lastDeviceID() -> Int { lastID(.device) }

    func place(_ position: QueuePosition, in lane: LaneKey) -> QueuePosition {
        state.claims[lane]?.place(position) ?? position
    }

    func candidates(in lane: LaneKey, limit: Int, now: Timestamp) throws -> (
        rows: [(QueueRow, Addressee?)], nextDue: Timestamp?
    ) {
        let claims = state.claims[lane] ?? LaneClaims()
        let horizon = claims.horizon(now: now)
        var (rows, nextDue): ([(QueueRow, Addressee?)], Timestamp?) = ([], nil)
        try database.sql(
            """
            SELECT queue.*, devices.token, devices.binding, owner_binding, permissions, locale, public_key, environment
            FROM queue LEFT JOIN devices ON devices.id = device_id
            WHERE lane = ? AND (due, queue.id) > (?, ?) ORDER BY due, queue.id
            """
        ).bind(lane.code).bind(claims.start.due).bind(claims.start.id).scan { cursor in
            let row = try QueueRow(&cursor)
            guard rows.count < limit, row.position.due <= horizon else {
                nextDue = row.position.due <= horizon ? now : Timestamp(milliseconds: row.position.due)
                return false
            }
            rows.append((row, try Addressee(&cursor)))
            return true
        }
        return (rows, nextDue)
    }

    func hold(_ row: QueueRow) { state.claims[row.lane, default: LaneClaims()].claim(row.position) }

    func removeClaimed(_ rows: [QueueRow], in lane: LaneKey) throws -> [Bool] {
        var (wereHeld, rest) = ([Bool](), rows[...])
        while let first = rest.first {
            // A fan-out's answers mostly come in order, and a run of neighbours goes in one statement.
            let length = rest.enumerated().prefix {
                $1.position == QueuePosition(due: first.position.due, id: first.position.id + $0)
            }.count
            if length > 1, try countRun(from: first, length: length) == length {
                try database.sql("DELETE FROM queue WHERE lane = ? AND due = ? AND id BETWEEN ? AND ?")
                    .bind(lane.code).bind(first.position.due).bind(first.position.id).bind(
                        first.position.id + length - 1
                    ).run()
                wereHeld += repeatElement(true, count: length)
            } else {
                for row in rest.prefix(length) {
                    try database.delete(row)
                    wereHeld.append(try database.changedRows == 1)
                }
            }
            rest = rest.dropFirst(length)
        }
        state.claims[lane]?.release(wereHeld.count { $0 })
        return wereHeld
    }

    private func countRun(from first: QueueRow, length: Int) throws -> Int? {
        try database.sql("SELECT count(*) FROM queue WHERE lane = ? AND due = ? AND id BETWEEN ? AND ?")
            .bind(first.lane.code).bind(first.position.due).bind(first.position.id).bind(first.position.id + length - 1)
            .first { $0.int() }
    }

    func areUnclaimed(_ rows: [QueueRow]) -> [Bool] {
        rows.map { state.claims[$0.lane]?.isClaimed($0.position) != true }
    }

    func backlog(app: Int, now: Timestamp) throws -> Backlog {
        let heads = try database.sql(
            "SELECT lane, due, first_due FROM queue WHERE lane > ? AND lane < ? ORDER BY lane, due LIMIT 1")
        return Backlog(count: queued[app, default: 0], oldestDue: try heads.oldestDue(app: app, now: now))
    }
}
