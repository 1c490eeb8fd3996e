import Basics
import Engine
import JSON
import Model

/// Erasing a user. The bindings go last: they say which tokens were the user's, so until then it can be done again.
extension Writer {
    func deleteDevices(of erasure: Erasure, app: StoredApp, now: Timestamp) throws {
        for id in erasure.devices {
            guard let stored = try database.device(id, app: app.id), stored.device.user == erasure.user else {
                continue
            }
            try replace(stored, with: nil, app: app, now: now)
        }
        let schedules = try database.sql("SELECT id, request FROM schedules WHERE app = ?").bind(app.id).all {
            ($0.int(), try JSON(parsing: $0.bytes() ?? []))
        }
        for (id, request) in schedules { try erase(erasure, fromSchedule: id, request: request) }
    }

    func erase(_ erasure: Erasure, at traces: Reader.Traces, app: StoredApp, now: Timestamp) throws {
        for id in traces.notifications {
            if let open = try open(id), open.stored.app == app.id { try erase(erasure, fromAudienceOf: open) }
        }
        for (notification, id) in traces.pushes {
            let row = try database.sql(
                """
                SELECT lane, due, id, notification_id, device_id, binding, token, first_due, expires_at, attempts, reason,
                    provider_status, detail
                FROM queue WHERE notification_id = ? AND id = ?
                """
            ).bind(
                notification.number
            ).bind(id).first(QueueRow.init)
            // One that is claimed is on its way out, or comes back to find its device gone.
            guard let row, try coordinator.areUnclaimed([row]) == [true], let open = try open(notification)
            else { continue }
            try abandon(row, as: .cancelled, because: .deviceDeleted, of: open, now: now)
        }
        for id in traces.deliveries {
            try database.sql("UPDATE deliveries SET token = NULL, user = NULL WHERE id = ? AND app = ?").bind(id).bind(
                app.id
            ).run()
        }
    }

    func blankBindings(of erasure: Erasure, app: StoredApp) throws {
        try database.sql("UPDATE former_bindings SET token = NULL, user = NULL WHERE user = ? AND app = ?").bind(
            erasure.user.text
        ).bind(app.id).run()
        for token in erasure.tokens {
            try database.sql("UPDATE former_bindings SET token = NULL WHERE token = ? AND app = ?").bind(token.text)
                .bind(app.id).run()
        }
    }

    private func erase(_ erasure: Erasure, fromAudienceOf open: OpenNotification) throws {
        // A fan-out's place is an index into the named entries, so it moves back by those that go before it.
        if open.stored.isExpanding, let removals = try audience(of: open).map(erasure.removals),
            let entry = try database.sql("SELECT entry FROM fan_outs WHERE notification_id = ?").bind(open.id.number)
                .first({ $0.int() })
        {
            try database.sql("UPDATE fan_outs SET entry = ? WHERE notification_id = ?")
                .bind(entry - removals.prefix(entry).count { $0 }).bind(open.id.number).run()
            if removals.dropFirst(entry).first == true {  // The entry under way goes too, so the next starts afresh.
                try database.sql("UPDATE fan_outs SET after_device = 0 WHERE notification_id = ?").bind(open.id.number)
                    .run()
            }
        }
        let audience = erasure.applied(to: try JSON(parsing: try database.audienceJSON(of: open.id)))
        try database.sql("UPDATE requests SET audience = ? WHERE notification_id = ?").bind(utf8: audience.bytes).bind(
            open.id.number
        ).run()
        open.audience = nil
    }

    /// A schedule that is left with nobody to send to is deleted.
    private func erase(_ erasure: Erasure, fromSchedule id: Int, request: JSON) throws {
        guard let notification = request["notification"], let audience = notification["to"],
            case let rest = erasure.applied(to: audience), rest != audience
        else { return }
        guard (try? Audience(reading: rest)) != nil else {
            return try database.sql("DELETE FROM schedules WHERE id = ?").bind(id).run()
        }
        let changed = request.replacing("notification", with: notification.replacing("to", with: rest))
        try database.sql("UPDATE schedules SET request = ? WHERE id = ?").bind(utf8: changed.bytes).bind(id).run()
    }
}
