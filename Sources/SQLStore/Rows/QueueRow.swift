import Basics
import Cryptography
import Model

/// A place in a lane. Rows are claimed in this order.
struct QueuePosition: Comparable {
    var due: Int
    let id: Int

    static func < (left: QueuePosition, right: QueuePosition) -> Bool { (left.due, left.id) < (right.due, right.id) }
}

/// A row of `queue`.
struct QueueRow {
    var lane: LaneKey
    var position: QueuePosition
    let notification: NotificationID
    let binding: Binding?
    /// Only when there is no binding.
    let token: DeviceToken?
    var firstDue: Timestamp
    var expiresAt: Timestamp
    var report: Report = Report()
}

extension QueueRow {
    /// Reads the columns that both databases' `queue` has, in their order.
    init(_ row: inout Row) throws(DatabaseError) {
        lane = try LaneKey(code: row.int())
        position = QueuePosition(due: row.int(), id: row.int())
        notification = NotificationID(number: row.int())
        let (device, version) = (row.deviceID(), row.int())
        binding = device.map { Binding(device: $0, version: version) }
        (token, firstDue, expiresAt) = (row.token(), row.time(), row.time())
        report = Report(attempts: row.int(), reason: row.text(), providerStatus: row.optionalInt())
        report.detail = row.text()
    }

    init(_ settlement: Settlement, in lane: LaneKey) {
        let push = settlement.push
        self.init(
            lane: lane, position: QueuePosition(due: push.lease, id: push.id), notification: push.notification,
            binding: push.binding, token: push.binding == nil ? push.token : nil, firstDue: push.context.dueAt,
            expiresAt: push.expiresAt, report: settlement.report)
    }
}

extension Database {
    func insert(_ row: QueueRow) throws {
        try sql(
            """
            INSERT INTO queue (lane, due, id, notification_id, device_id, binding, token, first_due, expires_at,
                attempts, reason, provider_status, detail)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            """
        )
        .bind(row.lane.code).bind(row.position.due).bind(row.position.id).bind(row.notification.number)
        .bind(row.binding?.device.number).bind(row.binding?.version).bind(row.token?.text).bind(row.firstDue).bind(
            row.expiresAt
        )
        .bind(row.report.attempts).bind(row.report.reason).bind(row.report.providerStatus).bind(row.report.detail).run()
    }

    func delete(_ row: QueueRow) throws {
        try sql("DELETE FROM queue WHERE lane = ? AND due = ? AND id = ?")
            .bind(row.lane.code).bind(row.position.due).bind(row.position.id).run()
    }
}

/// What a claim needs of a row's device.
struct Addressee {
    let token: DeviceToken
    let binding: Int
    let ownerBinding: Int
    let permissions: Permissions?
    let locale: Name?
    let publicKey: PublicKey?
    let environment: Environment?

    /// Reads `token, binding, owner_binding, permissions, locale, public_key, environment`. Nil without a device.
    init?(_ row: inout Row) throws(DatabaseError) {
        guard let token = row.token() else { return nil }
        (self.token, binding, ownerBinding) = (token, row.int(), row.int())
        permissions = row.optionalInt().map(Permissions.init(code:))
        (locale, publicKey) = (row.name(), row.bytes().map(PublicKey.init(stored:)))
        environment = try row.optionalWord()
    }
}
