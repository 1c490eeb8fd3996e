import Basics
import Engine
import JSON
import Model

extension Writer {
    func add(_ recurrence: Recurrence, app: StoredApp, now: Timestamp) throws -> Schedule {
        let next = recurrence.next(after: now, createdAt: now)
        let id = ScheduleID(number: try coordinator.nextID(.schedule))
        try database.sql("INSERT INTO schedules (id, app, created_at, next_at, request) VALUES (?, ?, ?, ?, ?)")
            .bind(id.number).bind(app.id).bind(now).bind(next).bind(utf8: recurrence.json.bytes).run()
        changes.nextChore = earliest(changes.nextChore, next)
        return Schedule(id: id, request: recurrence.json, createdAt: now, nextAt: next, lastNotification: nil)
    }

    func delete(_ id: ScheduleID, app: StoredApp) throws -> Bool {
        try database.sql("DELETE FROM schedules WHERE id = ? AND app = ? RETURNING id").bind(id.number).bind(app.id).all
        { $0.int() }.count == 1
    }

    /// A firing commits together with the time of the next, so it happens once.
    func fireSchedules(now: Timestamp) throws {
        let due = try database.sql(
            "SELECT id, app, created_at, request FROM schedules WHERE next_at <= ? ORDER BY next_at LIMIT 20"
        )
        .bind(now).all { (id: $0.int(), app: $0.int(), createdAt: $0.time(), request: $0.bytes() ?? []) }
        for schedule in due {
            var (next, sent): (Timestamp?, NotificationID?) = (now + .seconds(10), nil)
            // Without its app in the settings, or with a full queue, it is late and not lost.
            if let app = app(withID: schedule.app),
                let recurrence = try? Recurrence(reading: JSON(parsing: schedule.request)),
                case .accepted(let notification) = try accept(recurrence.submission, app: app, now: now)
            {
                (next, sent) = (recurrence.next(after: now, createdAt: schedule.createdAt), notification.id)
            }
            try database.sql(
                "UPDATE schedules SET next_at = ?, last_notification = coalesce(?, last_notification) WHERE id = ?"
            )
            .bind(next).bind(sent?.number).bind(schedule.id).run()
        }
        let next = try database.sql("SELECT min(next_at) FROM schedules").first { $0.optionalTime() }
        changes.nextChore = earliest(changes.nextChore, next ?? nil)
    }
}
