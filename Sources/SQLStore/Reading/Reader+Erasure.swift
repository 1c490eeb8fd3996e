import JSON
import Model

/// Finding a user's traces. Neither requests nor the queue have an index for it, so they are read from end to end,
/// in stretches and beside the writer.
extension Reader {
    /// Where one stretch's traces are, and where the next stretch starts, if there is one.
    struct Traces: Sendable {
        var notifications: [NotificationID] = []
        var pushes: [(notification: NotificationID, id: Int)] = []
        var deliveries: [Int] = []
        var next: Cursor?
    }

    private static let stretchLength: Int = 50_000

    /// The user's devices, with every token that they have had under the user and that is not now another device's.
    func erasure(of user: Name, app: Int) throws -> Erasure {
        var erasure = Erasure(user: user)
        erasure.devices = Set(
            try database.sql("SELECT id FROM devices WHERE user = ? AND app = ?").bind(user.text).bind(app).all {
                DeviceID(number: $0.int())
            })
        let tokens = try database.sql(
            """
            SELECT token FROM devices WHERE user = ?1 AND app = ?2
            UNION SELECT token FROM former_bindings AS former WHERE user = ?1 AND app = ?2
                AND NOT EXISTS (SELECT 1 FROM devices WHERE devices.token = former.token AND devices.app = ?2)
            """
        ).bind(user.text).bind(app).all { $0.token() }
        erasure.tokens = Set(tokens.compactMap(\.self))
        return erasure
    }

    func tracesInRequests(of erasure: Erasure, from start: Cursor, app: Int) throws -> Traces {
        var traces = Traces()
        let first = try database.sql("SELECT min(notification_id) FROM requests WHERE notification_id >= ?").bind(
            start.major
        ).first { $0.optionalInt() }
        guard case let first?? = first else { return traces }
        for text in [erasure.user.text] + erasure.tokens.map(\.text) {
            traces.notifications += try database.sql(
                """
                SELECT notification_id FROM requests WHERE notification_id >= ? AND notification_id < ? AND
                instr(audience, ?) > 0
                """
            ).bind(first).bind(first + Self.stretchLength).bind(JSON.string(text).text).all {
                NotificationID(number: $0.int())
            }
        }
        traces.next = Cursor(first + Self.stretchLength)
        return traces
    }

    func tracesInQueue(of erasure: Erasure, from start: Cursor, app: Int) throws -> Traces {
        var (traces, count) = (Traces(), 0)
        try database.sql(
            """
            SELECT lane, due, id, notification_id, device_id, binding, token, first_due, expires_at, attempts, reason,
                provider_status, detail
            FROM queue WHERE (notification_id, id) > (?, ?) ORDER BY notification_id, id LIMIT ?
            """
        )
        .bind(start.major).bind(start.minor).bind(Self.stretchLength).scan { cursor in
            let row = try QueueRow(&cursor)
            if row.lane.app == app,
                row.token.map(erasure.tokens.contains) ?? row.binding.map({ erasure.devices.contains($0.device) })
                    == true
            {
                traces.pushes.append((row.notification, row.position.id))
            }
            count += 1
            if count == Self.stretchLength { traces.next = Cursor(row.notification.number, row.position.id) }
            return true
        }
        return traces
    }

    func tracesInLog(of erasure: Erasure, from start: Cursor, app: Int) throws -> Traces {
        var traces = Traces()
        guard let buckets = try database.deliveryIDs(of: nil).map(LogBucket.spanning),
            case let first = max(start.major, buckets.lowerBound), buckets.contains(first)
        else { return traces }
        for bucket in (first...buckets.upperBound).prefix(500) {
            traces.deliveries += try database.deliveries(inBucket: bucket, user: erasure.user)
            for token in erasure.tokens { traces.deliveries += try database.deliveries(inBucket: bucket, token: token) }
        }
        traces.next = Cursor(first + 500)
        return traces
    }
}
