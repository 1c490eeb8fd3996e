import Basics
import Domain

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

extension Database {
    func insert(_ row: LogRow, id: Int, app: Int, notification: NotificationID, at time: Timestamp) throws {
        try sql("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(id).bind(app).bind(notification.number).bind(row.status.code).bind(time).bind(row.pushID)
            .bind(row.device?.number).bind(row.binding).bind(row.provider?.code).bind(row.environment?.code)
            .bind(row.report.attempts).bind(row.report.providerStatus).bind(row.report.reason).bind(
                row.report.providerID
            )
            .bind(row.token?.text).bind(row.user?.text).run()
    }
}
