import Basics
import Domain

/// Ending the pushes that nobody will claim in time, as when their route is paused.
extension Writer {
    func doChores(now: Timestamp) throws {
        try saveNotifications()
        var budget = Self.stretchLength
        let awake = try database.sql("SELECT id FROM notifications WHERE wake_at <= ? ORDER BY wake_at LIMIT ?")
            .bind(now).bind(budget).all { NotificationID(number: $0.int()) }
        for id in awake where budget > 0 {
            if let open = try open(id) { budget -= max(1, try sweep(open, limit: budget, now: now)) }
        }
        try saveNotifications()
        let next = try database.sql(
            "SELECT wake_at FROM notifications WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1"
        )
        .first { $0.time() }
        changes.nextChore = earliest(changes.nextChore, next)
    }

    /// Logs up to `limit` of a notification's unclaimed pushes that are cancelled or expired, and returns how many.
    func sweep(_ open: OpenNotification, limit: Int, now: Timestamp) throws -> Int {
        touch(open, now: now)
        try endFanOut(of: open)
        var over: [QueueRow] = []
        var nextWake: Timestamp?
        try database.sql("SELECT * FROM queue WHERE notification_id = ?").bind(open.id.number).scan { cursor in
            let row = try QueueRow(&cursor)
            if !open.isCancelled, row.expiresAt > now {
                nextWake = earliest(nextWake, row.expiresAt)
            } else if state.claims[row.lane]?.isClaimed(row.position) == true {
                nextWake = earliest(nextWake, now + .seconds(1))  // In case a crash ends the claim.
            } else {
                over.append(row)
            }
            return over.count < limit
        }
        for row in over {
            try abandon(
                row, as: open.isCancelled ? .cancelled : .expired, because: open.isCancelled ? .cancelled : .expired,
                of: open, now: now)
        }
        open.stored.wakeAt = over.count == limit ? now : nextWake
        return over.count
    }
}
