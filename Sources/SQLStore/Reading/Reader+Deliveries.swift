import Basics
import Model

extension Reader {
    /// Each device is probed in each bucket, so beyond this many a plain scan is the faster.
    private static let probedDeviceLimit: Int = 200

    func deliveries(_ query: DeliveryQuery, page: PageRequest, app: Int) throws -> Page<Delivery> {
        var pager = Pager<Delivery>(page)
        if query.status == .queued {
            try searchQueue(query, before: page.cursor, app: app, into: &pager)
            return pager.page
        }
        let ids = try database.idRange(of: "deliveries", by: "finished_at", in: query.period, before: page.cursor)
        let load = { (id: Int) in try self.delivery(id, app: app, matching: query) }
        if let devices = try devicesEverBound(to: query, app: app) {
            try searchBuckets(of: ids, for: query, devices: devices, into: &pager, load: load)
        } else {
            try pager.fill(from: try scan(ids, for: query, app: app), load: load)
        }
        return pager.page
    }

    private func scan(_ ids: Range<Int>, for query: DeliveryQuery, app: Int) throws -> Statement {
        let source =
            if query.notification != nil {
                "INDEXED BY deliveries_by_notification WHERE notification_id = ?6"
            } else if query.reason != nil || query.status ?? .accepted != .accepted {
                "INDEXED BY deliveries_not_accepted WHERE app = ?1 AND status <> 0 AND ?6 IS NULL"
            } else {
                "NOT INDEXED WHERE ?6 IS NULL"
            }
        return try database.prepare(
            """
            SELECT id, app = ?1 AND status = coalesce(?2, status) AND (?3 IS NULL OR reason = ?3)
                AND finished_at >= ?7 AND finished_at < ?8
            FROM deliveries \(source) AND id >= ?4 AND id < ?5 ORDER BY id DESC
            """
        ).bind(app).bind(query.status?.code).bind(query.reason).bind(ids.lowerBound).bind(ids.upperBound).bind(
            query.notification?.number
        )
        .bind(query.period.since?.milliseconds ?? .min).bind(query.period.until?.milliseconds ?? .max)
    }

    /// The devices whose rows may match. Nil when the query names no recipient, or one with too many.
    private func devicesEverBound(to query: DeliveryQuery, app: Int) throws -> [Int]? {
        if let device = query.device { return [device.number] }
        guard let (column, value) = query.token.map({ ("token", $0.text) }) ?? query.user.map({ ("user", $0.text) })
        else { return nil }
        let devices = try database.prepare(
            """
            SELECT id FROM devices WHERE \(column) = ?1 AND app = ?2
            UNION SELECT device_id FROM former_bindings WHERE \(column) = ?1 AND app = ?2 LIMIT ?3
            """
        ).bind(value).bind(app).bind(Self.probedDeviceLimit + 1).all { $0.int() }
        return devices.count <= Self.probedDeviceLimit ? devices : nil
    }

    private func searchBuckets(
        of ids: Range<Int>, for query: DeliveryQuery, devices: [Int], into pager: inout Pager<Delivery>,
        load: @escaping (Int) throws -> Delivery?
    ) throws {
        guard let logged = try database.deliveryIDs(of: query.notification),
            case let ids = ids.clamped(to: Range(logged)), !ids.isEmpty
        else { return }

        for bucket in LogBucket.spanning(ClosedRange(ids)).reversed() {
            var found: [Int] = []
            for device in devices {
                found += try database.sql("SELECT id FROM deliveries WHERE id >> 13 = ? AND device_id = ?")
                    .bind(bucket).bind(device).all { $0.int() }
            }
            if let token = query.token {
                found += try database.deliveries(inBucket: bucket, token: token)
            } else if let user = query.user {
                found += try database.deliveries(inBucket: bucket, user: user)
            }
            for id in found.filter(ids.contains).sorted(by: >) {
                guard try pager.offer(at: Cursor(id), load: { try load(id) }) else { return }
            }
            guard try pager.offer(at: Cursor(LogBucket.firstID(in: bucket)), cost: 4 * (devices.count + 1), load: nil)
            else { return }
        }
    }

    func delivery(_ id: Int, app: Int, matching query: DeliveryQuery) throws -> Delivery? {
        let found = try database.sql(
            """
            SELECT notification_id, status, finished_at, provider, environment, attempts, reason, provider_status,
                detail, apns_unique_id, provider_id, muted, token, user, device_id, binding, push_id
            FROM deliveries WHERE id = ? AND app = ?
            """
        ).bind(id).bind(app).first { row in
            var delivery = Delivery(notification: NotificationID(number: row.int()), status: try row.word())
            (delivery.finishedAt, delivery.provider, delivery.environment) = (
                row.time(), try row.optionalWord(), try row.optionalWord()
            )
            delivery.report = Report(attempts: row.int(), reason: row.text(), providerStatus: row.optionalInt())
            delivery.report.detail = row.text()
            delivery.report.apnsUniqueID = row.text()
            (delivery.report.providerID, delivery.report.isMuted) = (row.text(), row.int() != 0)
            (delivery.token, delivery.user, delivery.device) = (row.token(), row.name(), row.deviceID())
            try complete(&delivery, binding: row.optionalInt(), push: row.optionalInt())
            return delivery
        }
        guard let found, query.matches(found), query.period.contains(found.finishedAt ?? .distantPast) else {
            return nil
        }
        return found
    }

    private func searchQueue(
        _ query: DeliveryQuery, before cursor: Cursor?, app: Int, into pager: inout Pager<Delivery>
    ) throws {
        let accepted = try database.idRange(of: "notifications", by: "created_at", in: query.period, before: nil)
        let ids = query.notification.map { accepted.clamped(to: $0.number..<$0.number + 1) } ?? accepted
        let start = cursor.flatMap { $0.major < ids.upperBound ? $0 : nil } ?? Cursor(ids.upperBound)
        let devices = try devicesEverBound(to: query, app: app).map(Set.init)
        try database.sql(
            """
            SELECT lane, due, id, notification_id, device_id, binding, token, first_due, expires_at, attempts, reason,
                provider_status, detail
            FROM queue INDEXED BY queue_by_notification WHERE notification_id >= ? AND (notification_id, id) < (?, ?)
            ORDER BY notification_id DESC, id DESC
            """
        ).bind(ids.lowerBound).bind(start.major).bind(start.minor).scan { cursor in
            let row = try QueueRow(&cursor)
            let isCandidate =
                row.lane.app == app && row.binding.flatMap { devices?.contains($0.device.number) } != false
            return try pager.offer(
                at: Cursor(row.notification.number, row.position.id), cost: 4,
                load: isCandidate ? { try self.delivery(row, matching: query) } : nil)
        }
    }

    private func delivery(_ row: QueueRow, matching query: DeliveryQuery) throws -> Delivery? {
        var delivery = Delivery(notification: row.notification, status: .queued)
        (delivery.provider, delivery.environment, delivery.report) = (
            row.lane.provider, row.lane.environment, row.report
        )
        (delivery.token, delivery.device) = (row.token, row.binding?.device)
        delivery.nextAttemptAt = Timestamp(milliseconds: row.position.due)
        try complete(&delivery, binding: row.binding?.version, push: row.position.id)
        let acceptedAt = try database.sql("SELECT created_at FROM notifications WHERE id = ?").bind(
            row.notification.number
        ).first { $0.time() }
        return query.matches(delivery) && query.period.contains(acceptedAt ?? .distantPast) ? delivery : nil
    }

    /// Fills in what the row only points at.
    private func complete(_ delivery: inout Delivery, binding: Int?, push: Int?) throws {
        if let push, delivery.provider?.takesReferences == true, delivery.report.attempts > 0 {
            delivery.report.providerID = PushReference(push: push, salt: salt).description
        }
        guard let binding, let device = delivery.device else { return }
        (delivery.receivedAt, delivery.openedAt) =
            try database.sql("SELECT received_at, opened_at FROM receipts WHERE notification_id = ? AND device_id = ?")
            .bind(delivery.notification.number).bind(device.number).first { ($0.optionalTime(), $0.optionalTime()) }
            ?? (nil, nil)
        (delivery.token, delivery.user) =
            try database.sql(
                """
                SELECT token, user FROM devices WHERE id = ?1 AND binding = ?2
                UNION ALL SELECT token, user FROM former_bindings WHERE device_id = ?1 AND binding = ?2
                """
            ).bind(device.number).bind(binding).first { ($0.token(), $0.name()) } ?? (nil, nil)
    }
}
