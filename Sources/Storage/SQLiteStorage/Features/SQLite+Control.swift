import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: ControlWriting {
    func setPaused(_ isPaused: Bool, app: AppID, now: Timestamp) throws {
        try run(
            "UPDATE apps SET is_paused = ?, pause_changed_at = max(?, coalesce(pause_changed_at, 0) + 1) WHERE id = ?",
            [isPaused ? 1 : 0, now, app])
    }

    func lockNotifications(_ ids: [NotificationID]) {}

    func lockUnfinished(labelled keys: [LabelKey], after: Int, limitEach: Int) throws -> Deferred<[[NotificationID]]> {
        let sql: String = """
            SELECT id FROM notifications INDEXED BY notifications_to_replace
            WHERE label = ? AND app = ? AND status IN (0, 3) AND id > ?
            ORDER BY id LIMIT ?
            """
        return Deferred(
            ready: try keys.map { try all(sql, [$0.label, $0.app, after, limitEach]) { $0.notification("id") } })
    }

    func add(_ entry: AuditEntry) throws { try writes.audit([entry]) }
}

extension SQLiteReader: ControlReading {
    func auditEntries(before: Cursor, since: Timestamp, limit: Int) throws -> [(number: Int, entry: AuditEntry)] {
        let sql: String = """
            SELECT \(ControlRows.auditColumns) FROM audit INDEXED BY audit_by_time
            WHERE at BETWEEN ?3 AND ?1 AND (at, number) < (?1, ?2)
            ORDER BY at DESC, number DESC LIMIT ?4
            """
        return try all(sql, [before.major, before.minor, since, limit]) { ($0.int("number"), try AuditEntry($0)) }
    }
}
