import Basics
import Engine
import Model

/// Turning an audience into rows of the queue. A stretch and the position after it commit together, so a crash
/// neither repeats nor misses a recipient.
extension Writer {
    /// The rows that one step of long work may touch before other writes get their turn.
    static let stretchLength: Int = 1000

    /// Queues a small audience whole. Of a large one it queues the start, and leaves a fan-out for `expand`.
    func startReading(_ audience: Audience, of open: OpenNotification, message: Message, app: StoredApp, now: Timestamp)
        throws
    {
        var scan = AudienceScan(
            database: database, app: app.id, audience: audience, message: message, accepted: open.createdAt, now: now,
            lastDevice: .max)
        let stretch = try scan.next(limit: Lane.smallLimit)
        guard scan.isFinished else {
            (open.stored.isExpanding, scan.lastDevice) = (true, try coordinator.lastDeviceID())
            changes.expanding.insert(app.profile.name)
            return try queue(stretch, of: scan, for: open, app: app, served: 0, now: now)
        }
        var seen: Set<DeviceID> = []
        let mayRepeat = audience.namedCount + (audience.hasGroups ? 1 : 0) > 1
        for recipient in stretch.fromGroups.isEmpty ? stretch.named : stretch.named + stretch.fromGroups {
            if mayRepeat, let device = recipient.deviceID, !seen.insert(device).inserted { continue }
            try queue(recipient, of: scan, in: .small, for: open, app: app, now: now)
        }
    }

    /// Reads one more stretch, from the app's fan-outs in turn.
    func expand(_ app: StoredApp, by length: Int, now: Timestamp) throws {
        var budget = length
        while let next = try nextFanOut(of: app) {
            guard hasRoomToExpand(app) else {
                _ = state.stalled.insert(app.profile.name)
                return
            }
            guard budget > 0 else {
                _ = changes.expanding.insert(app.profile.name)
                return
            }
            guard let open = try open(next.id) else {
                throw DatabaseError.damaged("a fan-out without its notification")
            }
            touch(open, now: now)
            guard let message = try message(of: open), let audience = try audience(of: open),
                !message.isOver(accepted: open.createdAt, now: now)
            else {
                try endFanOut(of: open)
                continue
            }
            var scan = AudienceScan(
                database: database, app: app.id, audience: audience, message: message, accepted: open.createdAt,
                now: now, lastDevice: next.lastDevice,
                position: next.position)
            let stretch = try scan.next(limit: budget)
            budget -= max(1, stretch.cost)
            let latest = try database.sql("SELECT max(served) FROM fan_outs WHERE app = ?").bind(app.id).first {
                $0.int()
            }
            try queue(stretch, of: scan, for: open, app: app, served: (latest ?? 0) + 1, now: now)
        }
    }

    /// Fan-outs may fill only half of an app's queue, so that an outage during a campaign leaves room for new sends.
    func hasRoomToExpand(_ app: StoredApp) -> Bool {
        coordinator.queued[app.id, default: 0] <= app.profile.maxQueued / 2
    }

    func endFanOut(of open: OpenNotification) throws {
        guard exchange(&open.stored.isExpanding, with: false) else { return }
        try database.sql("DELETE FROM fan_outs WHERE notification_id = ?").bind(open.id.number).run()
        try database.sql("DELETE FROM fan_out_reached WHERE notification_id = ?").bind(open.id.number).run()
    }

    private func nextFanOut(of app: StoredApp) throws -> (
        id: NotificationID, position: AudienceScan.Position, lastDevice: Int
    )? {
        try database.sql(
            """
            SELECT notification_id, entry, after_device, last_device FROM fan_outs WHERE app = ? ORDER BY served LIMIT
            1
            """
        )
        .bind(app.id).first {
            (NotificationID(number: $0.int()), .init(entry: $0.int(), afterDevice: $0.int()), $0.int())
        }
    }

    private func queue(
        _ stretch: AudienceScan.Stretch, of scan: AudienceScan, for open: OpenNotification, app: StoredApp, served: Int,
        now: Timestamp
    ) throws {
        for recipient in stretch.named {
            if let device = recipient.deviceID {
                try database.sql("INSERT INTO fan_out_reached VALUES (?, ?) ON CONFLICT DO NOTHING").bind(
                    open.id.number
                ).bind(
                    device.number
                ).run()
                guard try database.changedRows == 1 else { continue }
            }
            try queue(recipient, of: scan, in: .bulk, for: open, app: app, now: now)
        }
        var reached: Set<Int> = []
        if scan.audience.namedCount > 0, let first = stretch.fromGroups.first?.deviceID,
            let last = stretch.fromGroups.last?.deviceID
        {
            reached = Set(
                try database.sql(
                    "SELECT device_id FROM fan_out_reached WHERE notification_id = ? AND device_id BETWEEN ? AND ?"
                )
                .bind(open.id.number).bind(first.number).bind(last.number).all { $0.int() })
        }
        for recipient in stretch.fromGroups where !reached.contains(recipient.deviceID?.number ?? 0) {
            try queue(recipient, of: scan, in: .bulk, for: open, app: app, now: now)
        }
        guard !scan.isFinished else { return try endFanOut(of: open) }
        try database.sql(
            """
            INSERT INTO fan_outs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (notification_id)
            DO UPDATE SET entry = excluded.entry, after_device = excluded.after_device, served = excluded.served
            """
        ).bind(open.id.number).bind(app.id)
            .bind(scan.position.entry).bind(scan.position.afterDevice).bind(scan.lastDevice).bind(served).run()
    }

    private func queue(
        _ recipient: Recipient, of scan: AudienceScan, in kind: Lane.Kind, for open: OpenNotification, app: StoredApp,
        now: Timestamp
    ) throws {
        func send(
            binding: Binding?, token: DeviceToken?, through provider: ProviderKind, guess: Environment?, due: Timestamp
        ) throws {
            guard let environment = app.profile.environment(for: provider, preferring: guess) else {
                var entry = LogRow(.skipped, because: .providerNotConfigured)
                (entry.device, entry.binding, entry.token, entry.provider) = (
                    binding?.device, binding?.version, token, provider
                )
                return try log(entry, for: open, now: now)
            }

            open.stored.notification.counts.queued += 1
            try enqueue(
                QueueRow(
                    lane: LaneKey(app: app.id, provider: provider, environment: environment, kind: kind),
                    position: QueuePosition(due: max(due, now).milliseconds, id: try coordinator.nextID(.push)),
                    notification: open.id,
                    binding: binding,
                    token: token, firstDue: due, expiresAt: scan.message.lifetime.deadline(from: due)))
        }
        switch recipient {
        case .device(let target, let due):
            try send(binding: target.binding, token: nil, through: target.provider, guess: target.environment, due: due)
        case .unregistered(let token, let due):
            try send(
                binding: nil, token: token, through: scan.audience.provider, guess: scan.audience.environment, due: due)
        case .skippedDevice(let id, let binding, let reason):
            var entry = LogRow(.skipped, because: reason)
            (entry.device, entry.binding) = (id, binding)
            try log(entry, for: open, now: now)
        case .skippedToken(let token, let reason):
            var entry = LogRow(.skipped, because: reason)
            entry.token = token
            try log(entry, for: open, now: now)
        case .skippedUser(let user, let reason):
            var entry = LogRow(.skipped, because: reason)
            entry.user = user
            try log(entry, for: open, now: now)
        }
    }
}
