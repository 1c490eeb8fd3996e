import Engine
import SQLSupport

extension SQLiteTransaction: ActivityWriting {
    func lockActivityStarts(_ keys: [Int]) throws -> Deferred<[ActivityStart]> {
        Deferred(
            ready: try keys.compactMap {
                try first("SELECT * FROM activity_starts WHERE digest = ?", [$0], ActivityStart.init)
            })
    }

    func save(_ starts: [ActivityStart]) throws { try writes.activityStarts(starts) }
}
