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

    func removeLabels(of ids: [NotificationID]) throws {
        try run("UPDATE notifications SET label = NULL WHERE id = ?1", for: ids)
    }

    func add(_ names: [FilterName]) throws { try writes.filterNames(names) }
    func add(_ users: [ScheduledUser]) throws { try writes.scheduledUsers(users) }

    func removeScheduledUsers(of ids: [NotificationID]) throws {
        try run("DELETE FROM scheduled_users WHERE notification_id = ?1", for: ids)
    }

    func add(_ entry: AuditEntry) throws { try writes.audit([entry]) }

    func noteErasure(of pseudonym: Int, app: AppID, now: Timestamp) throws {
        try run(
            "INSERT INTO erasures VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET erased_at = max(?3, erased_at + 1)",
            [pseudonym, app, now])
    }

    func forgetMentions(of user: Name, app: AppID) throws {
        try run("DELETE FROM filter_names WHERE name = ? AND app = ?", [user, app])
        try run("DELETE FROM scheduled_users WHERE user = ? AND app = ?", [user, app])
        try run(
            """
            UPDATE audit SET subject = NULL
            WHERE action = 'user.export' AND subject = ? AND app = (SELECT name FROM apps WHERE id = ?)
            """, [user, app])
    }
}
