import Basics
import Engine
import JSON
import Model

extension Writer {
    func announce(_ kind: Event.Kind, about subject: Int?, health: [UInt8]? = nil, app: Int, now: Timestamp) throws {
        for hook in self.app(withID: app)?.profile.hooks[kind] ?? [] {
            let id = try coordinator.nextID(.event)
            try database.sql("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
                .bind(id).bind(app).bind(hook).bind(kind.code).bind(subject).bind(utf8: health).bind(
                    now
                ).bind(now).bind(0).bind(0).run()
            changes.hooks.insert(hook)
        }
    }

    func take(_ turn: OutboxTurn, app: StoredApp, now: Timestamp) throws -> (events: [Event], nextDue: Timestamp?) {
        for id in turn.delivered { try deleteEvent(id) }
        for (id, retryAt) in turn.failed {
            try database.sql("UPDATE events SET due = ?, failures = failures + 1, is_claimed = 0 WHERE id = ?").bind(
                retryAt
            ).bind(id).run()
        }
        try saveNotifications()
        let rows = try database.sql(
            """
            SELECT id, kind, subject, health, created_at, failures FROM events WHERE hook = ? AND app = ? AND due <= ?
            ORDER BY due LIMIT ?
            """
        ).bind(turn.hook).bind(app.id).bind(now).bind(turn.limit).all {
            (
                id: $0.int(), kind: try $0.word() as Event.Kind, subject: $0.int(), health: $0.bytes(), at: $0.time(),
                failures: $0.int()
            )
        }
        var events: [Event] = []
        for row in rows {
            guard now - row.at < Event.lifetime,
                let subject = try subject(row.subject, of: row.kind, health: row.health, app: app.id)
            else {
                try deleteEvent(row.id)
                continue
            }
            try database.sql("UPDATE events SET due = ?, is_claimed = 1 WHERE id = ?").bind(now + OutboxTurn.lease)
                .bind(row.id).run()
            events.append(
                Event(
                    id: row.id, reference: PushReference(push: -row.id, salt: salt), kind: row.kind, subject: subject,
                    createdAt: row.at, failures: row.failures))
        }
        let next = try database.sql("SELECT min(due) FROM events WHERE hook = ? AND app = ?").bind(turn.hook).bind(
            app.id
        ).first { $0.optionalTime() }
        return (events, next ?? nil)
    }

    /// Nil when it has since been deleted.
    private func subject(_ id: Int, of kind: Event.Kind, health: [UInt8]?, app: Int) throws -> Event.Subject? {
        switch kind {
        case .deviceRetired: try database.device(DeviceID(number: id), app: app).map { .device($0.device) }
        case .deliveryFailed:
            try Reader(database: database, salt: salt).delivery(id, app: app, matching: DeliveryQuery()).map {
                .delivery($0)
            }
        case .notificationDone:
            try database.notification(NotificationID(number: id)).map { .notification($0.notification) }
        case .appHealth: health.flatMap { try? JSON(parsing: $0) }.map { .health($0) }
        }
    }

    private func deleteEvent(_ id: Int) throws { try database.sql("DELETE FROM events WHERE id = ?").bind(id).run() }
}
