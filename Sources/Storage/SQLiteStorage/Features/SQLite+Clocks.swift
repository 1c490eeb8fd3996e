import Basics
import Engine
import SQLSupport

extension SQLiteTransaction: ClockWriting {
    func clockMark() throws -> Deferred<ClockMark?> {
        Deferred(ready: try first("SELECT latest, trusted FROM clock_mark", [], ClockMark.init))
    }

    func save(_ mark: ClockMark) throws {
        try run("INSERT OR REPLACE INTO clock_mark VALUES (1, ?, ?)", [mark.latest, mark.trusted])
    }

    func takeQueued(after time: Timestamp, from queue: QueueID, dueFrom due: Timestamp, limit: Int) throws -> Deferred<
        [QueuedPush]
    > {
        let sql: String = """
            SELECT \(QueueRows.columns) FROM queue WHERE lane = ? AND flow = ? AND due >= ? AND queued_at > ?
            ORDER BY due, id LIMIT ?
            """
        return Deferred(
            ready: try dequeue(all(sql, [queue.lane.code, queue.flow.code, due, time, limit], QueuedPush.init)))
    }

    func hastenEvents(dueAfter time: Timestamp, to now: Timestamp) throws -> Deferred<Set<String>> {
        let hooks: [String] = try all("SELECT DISTINCT hook FROM events WHERE due > ?", [time]) {
            $0.text("hook") ?? ""
        }
        try run("UPDATE events SET due = ? WHERE due > ?", [now, time])
        return Deferred(ready: Set(hooks))
    }
}
