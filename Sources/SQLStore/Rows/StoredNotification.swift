import Basics
import JSON
import Model

/// A row of `notifications`, with what is needed of its request.
struct StoredNotification {
    /// The columns that change.
    struct Standing: Equatable {
        let status: Notification.Status
        let counts: Counts
        let received: Int
        let opened: Int
        let finishedAt: Timestamp?
        let wakeAt: Timestamp?
        let progress: String?
    }

    let app: Int
    var notification: Notification
    var wakeAt: Timestamp?
    /// Whether it has a row in `fan_outs`.
    var isExpanding: Bool = false
    var pacer: Pacer = Pacer()
    var sweep: Sweep = Sweep()

    var standing: Standing {
        Standing(
            status: notification.status, counts: notification.counts, received: notification.received,
            opened: notification.opened, finishedAt: notification.finishedAt, wakeAt: wakeAt, progress: progress)
    }

    /// The pacer and the sweep, as the column has them. Few notifications use either.
    fileprivate var progress: String? {
        get {
            guard pacer != Pacer() || sweep.afterPush > 0 else { return nil }
            return
                """
                \(pacer.spentUntil) \(pacer.bookedUntil) \(sweep.afterPush) \(sweep.rowsSeen) \
                \(sweep.nextWake?.milliseconds ?? 0)
                """
        }
        set {
            guard let numbers = newValue?.split(separator: " ").compactMap({ Int($0) }), numbers.count == 5 else {
                return
            }
            pacer = Pacer(spentUntil: numbers[0], bookedUntil: numbers[1])
            sweep = Sweep(
                afterPush: numbers[2], rowsSeen: numbers[3],
                nextWake: numbers[4] == 0 ? nil : Timestamp(milliseconds: numbers[4]))
        }
    }
}

extension Statement {
    fileprivate func bind(_ standing: StoredNotification.Standing) -> Statement {
        let counts = standing.counts
        return bind(standing.status.code).bind(counts.queued).bind(counts.accepted).bind(counts.failed)
            .bind(counts.expired).bind(counts.cancelled).bind(counts.skipped).bind(standing.received)
            .bind(standing.opened).bind(standing.finishedAt).bind(standing.wakeAt).bind(standing.progress)
    }
}

extension Database {
    func query(notification id: NotificationID) throws -> Statement {
        try sql(
            """
            SELECT created_at, status, queued, accepted, failed, expired, cancelled, skipped, finished_at, label,
                rejected,
                received, opened, starts_at, app, wake_at, EXISTS (SELECT 1 FROM fan_outs WHERE notification_id =
                    id), progress
            FROM notifications JOIN requests ON notification_id = id WHERE id = ?
            """
        ).bind(id.number)
    }

    func notification(_ id: NotificationID) throws -> StoredNotification? {
        try query(notification: id).first { row in
            var notification = Notification(id: id, createdAt: row.time())
            notification.status = try row.word()
            for status in [Delivery.Status.queued, .accepted, .failed, .expired, .cancelled, .skipped] {
                notification.counts[status] = row.int()
            }
            (notification.finishedAt, notification.label) = (row.optionalTime(), row.name())
            notification.rejected = (row.bytes().flatMap { try? JSON(parsing: $0) }?.elements ?? []).map {
                RejectedToken(index: $0["index"]?.integer ?? 0, detail: $0["detail"]?.string ?? "")
            }
            (notification.received, notification.opened, notification.scheduledFor) = (
                row.int(), row.int(), row.optionalTime()
            )
            var stored = StoredNotification(
                app: row.int(), notification: notification, wakeAt: row.optionalTime(), isExpanding: row.int() != 0)
            stored.progress = row.text()
            return stored
        }
    }

    func insert(_ stored: StoredNotification) throws {
        try sql(
            """
            INSERT INTO notifications (status, queued, accepted, failed, expired, cancelled, skipped, received, opened,
                finished_at, wake_at, progress, id, app, created_at, starts_at, label)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            """
        ).bind(stored.standing).bind(stored.notification.id.number).bind(stored.app).bind(stored.notification.createdAt)
            .bind(stored.notification.scheduledFor).bind(stored.notification.label?.text).run()
    }

    func update(notifications ids: ClosedRange<Int>, to standing: StoredNotification.Standing) throws {
        try sql(
            """
            UPDATE notifications SET (status, queued, accepted, failed, expired, cancelled, skipped, received, opened,
                finished_at, wake_at, progress) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id BETWEEN ? AND ?
            """
        ).bind(standing).bind(ids.lowerBound).bind(ids.upperBound).run()
    }

    func saveRequest(_ submission: Submission, of id: NotificationID) throws {
        let rejected = submission.audience.rejected.map {
            ["index": .integer($0.index), "detail": .string($0.detail)] as JSON
        }
        try sql("INSERT INTO requests (notification_id, is_keyed, rejected, message, audience) VALUES (?, ?, ?, ?, ?)")
            .bind(id.number).bind(submission.idempotency == nil ? 0 : 1).bind(
                utf8: rejected.isEmpty ? nil : JSON.array(rejected).bytes
            )
            .bind(utf8: submission.messageJSON).bind(utf8: submission.audienceJSON).run()
    }

    func query(messageOf id: NotificationID) throws -> Statement {
        try sql("SELECT message FROM requests WHERE notification_id = ?").bind(id.number)
    }

    func messageJSON(of id: NotificationID) throws -> [UInt8] {
        try query(messageOf: id).first { $0.bytes() ?? [] } ?? []
    }

    func audienceJSON(of id: NotificationID) throws -> [UInt8] {
        try sql("SELECT audience FROM requests WHERE notification_id = ?").bind(id.number).first { $0.bytes() ?? [] }
            ?? []
    }
}
