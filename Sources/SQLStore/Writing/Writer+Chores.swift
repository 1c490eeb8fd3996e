import Basics
import Model

/// How far the search for a notification's expired pushes has come.
struct Sweep {
    var afterPush: Int = 0
    var rowsSeen: Int = 0
    var nextWake: Timestamp?
}

/// What happens unasked: starting what is scheduled, and ending the pushes that nobody will claim in time, as when
/// their route is paused.
extension Writer {
    func doChores(now: Timestamp) throws {
        try fireSchedules(now: now)
        try saveNotifications()
        var budget = Self.stretchLength
        let awake = try database.sql("SELECT id FROM notifications WHERE wake_at <= ? ORDER BY wake_at LIMIT ?")
            .bind(now).bind(budget).all { NotificationID(number: $0.int()) }
        for id in awake where budget > 0 {
            // Another node may have finished it since.
            guard let open = try open(id), open.stored.wakeAt != nil else { continue }
            budget -= max(1, open.isScheduled ? try start(open, now: now) : try sweep(open, limit: budget, now: now))
        }
        try saveNotifications()
        let next = try database.sql("SELECT min(wake_at) FROM notifications WHERE wake_at IS NOT NULL").first {
            $0.optionalTime()
        }
        changes.nextChore = earliest(changes.nextChore, next ?? nil)
    }

    /// Looks at up to `limit` of a notification's pushes, logs the unclaimed ones that are cancelled or expired, and
    /// returns how many it looked at.
    func sweep(_ open: OpenNotification, limit: Int, now: Timestamp) throws -> Int {
        touch(open, now: now)
        if try open.isCancelled || open.stored.isExpanding && isOver(open, now: now) { try endFanOut(of: open) }
        let rows = try database.sql(
            """
            SELECT lane, due, id, notification_id, device_id, binding, token, first_due, expires_at, attempts, reason,
                provider_status, detail
            FROM queue WHERE notification_id = ? AND id > ? ORDER BY id LIMIT ?
            """
        )
        .bind(open.id.number).bind(open.stored.sweep.afterPush).bind(limit).all(QueueRow.init)
        for (row, isUnclaimed) in zip(rows, try coordinator.areUnclaimed(rows)) {
            if !open.isCancelled, row.expiresAt > now {
                open.stored.sweep.nextWake = earliest(open.stored.sweep.nextWake, row.expiresAt)
                open.stored.sweep.rowsSeen += 1
            } else if !isUnclaimed {
                // A crash may end the claim.
                open.stored.sweep.nextWake = earliest(open.stored.sweep.nextWake, now + .seconds(1))
            } else {
                try abandon(
                    row, as: open.isCancelled ? .cancelled : .expired,
                    because: open.isCancelled ? .cancelled : .expired, of: open, now: now)
            }
        }
        if rows.count == limit, let last = rows.last {
            (open.stored.sweep.afterPush, open.stored.wakeAt) = (last.position.id, now)
        } else {
            let sweep = exchange(&open.stored.sweep, with: Sweep())
            let next = earliest(sweep.nextWake, open.stored.isExpanding ? now + .minutes(1) : nil)
            // Pushes that expire one by one must not have a long queue searched again and again.
            open.stored.wakeAt = next.map { max($0, now + .milliseconds(sweep.rowsSeen / 10)) }
        }
        return rows.count
    }

    /// Returns how many recipients it came to.
    private func start(_ open: OpenNotification, now: Timestamp) throws -> Int {
        touch(open, now: now)
        let app = app(withID: open.stored.app)
        if app == nil, try !isOver(open, now: now) {
            open.stored.wakeAt = now + .minutes(1)  // The app may come back into the settings.
            return 0
        }
        open.stored.notification.status = .sending
        guard let app, let message = try message(of: open), let audience = try audience(of: open) else { return 0 }
        open.stored.wakeAt = message.lifetime.deadline(from: open.stored.notification.scheduledFor ?? now)
        try startReading(audience, of: open, message: message, app: app, now: now)
        return open.stored.notification.counts.total
    }

    private func isOver(_ open: OpenNotification, now: Timestamp) throws -> Bool {
        try message(of: open)?.isOver(accepted: open.createdAt, now: now) ?? true
    }
}
