import Basics
import Engine
import Model

extension Writer {
    func record(_ receipt: Receipt, app: StoredApp, now: Timestamp) throws {
        guard let open = try open(receipt.notification), open.stored.app == app.id,
            let device = try device(behind: receipt, of: open, app: app)
        else { return }
        let earlier = try database.sql("SELECT opened_at FROM receipts WHERE notification_id = ? AND device_id = ?")
            .bind(open.id.number).bind(device.number).first { $0.optionalTime() }
        let isFirstOpening = receipt.event == .opened && (earlier ?? nil) == nil
        guard earlier == nil || isFirstOpening else { return }
        // What was opened was received, whether or not that was reported.
        try database.sql(
            """
            INSERT INTO receipts VALUES (?, ?, ?, ?)
            ON CONFLICT (notification_id, device_id) DO UPDATE SET opened_at = excluded.opened_at
            """
        ).bind(open.id.number).bind(device.number).bind(now).bind(isFirstOpening ? now : nil).run()
        if earlier == nil { open.stored.notification.received += 1 }
        if isFirstOpening { open.stored.notification.opened += 1 }
        touch(open, now: now)
    }

    /// The installation's device that the log shows this push for. A receipt can beat the provider's answer, and the
    /// queue has no index by device, so while pushes wait the installation's word is taken.
    private func device(behind receipt: Receipt, of open: OpenNotification, app: StoredApp) throws -> DeviceID? {
        let kind = try message(of: open)?.tokenKind
        let devices = try database.devices(installation: receipt.installation, app: app.id).map(\.device)
            .filter { $0.kind == kind }.sorted { $0.registeredAt ?? .distantPast > $1.registeredAt ?? .distantPast }
            .map(\.id)
        if let ids = try database.deliveryIDs(of: open.id) {
            for device in devices.prefix(3) {
                for bucket in LogBucket.spanning(ids) {
                    let isLogged = try database.sql(
                        """
                        SELECT 1 FROM deliveries INDEXED BY deliveries_by_device
                        WHERE id >> 13 = ? AND device_id = ? AND notification_id = ? AND push_id IS NOT NULL
                        """
                    ).bind(bucket).bind(device.number).bind(open.id.number).first { $0.int() }
                    if isLogged != nil { return device }
                }
            }
        }
        return open.stored.notification.counts.queued > 0 ? devices.first : nil
    }
}
