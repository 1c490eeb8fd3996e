import Basics
import Engine
import Model

extension Writer {
    func accept(_ submission: Submission, app: StoredApp, now: Timestamp) throws -> Acceptance {
        if let idempotency = submission.idempotency, let earlier = try replay(idempotency, app: app, now: now) {
            return earlier
        }
        guard coordinator.queued[app.id, default: 0] < app.profile.maxQueued else { return .queueFull }
        let open = try create(submission, app: app, now: now)
        if let idempotency = submission.idempotency {
            try database.sql("INSERT INTO idempotency_keys VALUES (?, ?, ?, ?, ?, ?)").bind(now.unixDay)
                .bind(blob: idempotency.key).bind(app.id).bind(blob: idempotency.request).bind(open.id.number).bind(now)
                .run()
        }
        if !open.isScheduled {
            try startReading(submission.audience, of: open, message: submission.message, app: app, now: now)
        }
        return .accepted(conclude(open))
    }

    func replay(_ idempotency: Idempotency, app: StoredApp, now: Timestamp) throws -> Acceptance? {
        let earlier = try query(idempotency, app: app, now: now)
            .first { (request: $0.bytes(), id: NotificationID(number: $0.int())) }
        guard let earlier, let open = try open(earlier.id) else { return nil }
        return earlier.request == idempotency.request ? .replayed(conclude(open)) : .idempotencyMismatch
    }

    /// For the commonest sends, which name one recipient.
    func anticipate(_ submission: Submission, app: StoredApp, now: Timestamp) throws {
        if let idempotency = submission.idempotency { try query(idempotency, app: app, now: now).anticipate() }
        try AudienceScan(
            database: database, app: app.id, audience: submission.audience, message: submission.message, accepted: now,
            now: now, lastDevice: .max
        )
        .anticipate(limit: Lane.smallLimit)
    }

    /// Two look-ups, because for `day IN (…)` SQLite would build a table each time.
    private func query(_ idempotency: Idempotency, app: StoredApp, now: Timestamp) throws -> Statement {
        try database.sql(
            """
            SELECT request, notification_id FROM idempotency_keys WHERE day = ?1 AND key = ?2 AND app = ?3
            UNION ALL SELECT request, notification_id FROM idempotency_keys
            WHERE day = ?1 - 1 AND key = ?2 AND app = ?3 AND created_at > ?4
            """
        ).bind(now.unixDay).bind(blob: idempotency.key).bind(app.id).bind(now - Idempotency.window)
    }

    func cancel(_ id: NotificationID, app: StoredApp, now: Timestamp) throws -> Notification? {
        guard let open = try open(id), open.stored.app == app.id else { return nil }
        guard conclude(open).finishedAt == nil else { return open.stored.notification }
        (open.stored.notification.status, open.stored.sweep) = (.cancelled, Sweep())
        changes.withdrawals.notifications.insert(id)
        _ = try sweep(open, limit: Self.stretchLength, now: now)
        return conclude(open)
    }
}
