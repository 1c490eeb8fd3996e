import Basics
import Model

/// A row of `deliveries`, as it is written.
struct LogRow {
    let status: Delivery.Status
    var report: Report
    var pushID: Int?
    var device: DeviceID?
    var binding: Int?
    var provider: ProviderKind?
    var environment: Environment?
    var token: DeviceToken?
    var user: Name?
}

extension LogRow {
    init(_ status: Delivery.Status, because reason: Reason) {
        self.init(status: status, report: Report(reason: reason.rawValue))
    }

    init(_ status: Delivery.Status, for row: QueueRow) {
        self.init(
            status: status, report: row.report, pushID: row.position.id, device: row.binding?.device,
            binding: row.binding?.version, provider: row.lane.provider, environment: row.lane.environment,
            token: row.token)
    }
}

/// The log's indexes on random keys start with a bucket of ids, which SQL must spell as the schema does: `id >> 13`.
enum LogBucket {
    static func of(_ id: Int) -> Int { id >> 13 }
    static func spanning(_ ids: ClosedRange<Int>) -> ClosedRange<Int> { of(ids.lowerBound)...of(ids.upperBound) }
    static func firstID(in bucket: Int) -> Int { bucket << 13 }
}

extension Database {
    /// The first and the last id in the log, of one notification or of all.
    func deliveryIDs(of notification: NotificationID?) throws -> ClosedRange<Int>? {
        let ends =
            if let notification {
                try sql(
                    """
                    SELECT (SELECT min(id) FROM deliveries WHERE notification_id = ?1),
                        (SELECT max(id) FROM deliveries WHERE notification_id = ?1)
                    """
                ).bind(notification.number)
            } else {
                try sql("SELECT (SELECT min(id) FROM deliveries), (SELECT max(id) FROM deliveries)")
            }
        return try ends.first { ($0.optionalInt(), $0.int()) }.flatMap { first, last in first.map { $0...last } }
    }

    /// Those that hold the token themselves, because it was not registered.
    func deliveries(inBucket bucket: Int, token: DeviceToken) throws -> [Int] {
        try sql("SELECT id FROM deliveries WHERE id >> 13 = ? AND token = ?").bind(bucket).bind(token.text).all {
            $0.int()
        }
    }

    /// Those that hold the user themselves, who had no device.
    func deliveries(inBucket bucket: Int, user: Name) throws -> [Int] {
        try sql("SELECT id FROM deliveries WHERE id >> 13 = ? AND user = ?").bind(bucket).bind(user.text).all {
            $0.int()
        }
    }

    func insert(_ row: LogRow, id: Int, app: Int, notification: NotificationID, at time: Timestamp) throws {
        try sql("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(id).bind(app).bind(notification.number).bind(row.status.code).bind(time).bind(row.pushID)
            .bind(row.device?.number).bind(row.binding).bind(row.provider?.code).bind(row.environment?.code)
            .bind(row.report.attempts).bind(row.report.providerStatus).bind(row.report.isMuted ? 1 : nil).bind(
                row.report.reason
            ).bind(
                row.report.providerID
            )
            .bind(row.token?.text).bind(row.user?.text).bind(row.report.detail).bind(row.report.apnsUniqueID).run()
    }
}
