import Basics
import Domain

/// The dispatcher's turn: rows leave the queue for the log, or go back, or are claimed.
extension Writer {
    func take(_ turn: Turn) throws -> [Claimed] {
        for (lane, settled) in turn.settlements {
            guard let key = key(of: lane) else { continue }
            for settlement in settled { try settle(settlement, from: key, now: turn.now) }
        }
        if turn.doesChores { try doChores(now: turn.now) }
        for name in turn.expansions {
            if let app = state.apps[name] { try expand(app, now: turn.now) }
        }
        return try turn.claims.map { lane, limit in
            try key(of: lane).map { try claim(from: $0, limit: limit, now: turn.now) } ?? Claimed()
        }
    }

    func enqueue(_ row: QueueRow) throws {
        var row = row
        let wanted = row.position.due
        row.position = state.claims[row.lane]?.place(row.position) ?? row.position
        try database.insert(row)
        state.queued[row.lane.app, default: 0] += 1
        due[row.lane] = min(due[row.lane] ?? wanted, wanted)
    }

    func log(_ entry: LogRow, for open: OpenNotification, now: Timestamp) throws {
        state.counters.delivery += 1
        try database.insert(entry, id: state.counters.delivery, app: open.stored.app, notification: open.id, at: now)
        open.stored.notification.counts[entry.status] += 1
        touch(open, now: now)
    }

    /// Logs a row that is not claimed and will never be sent.
    func abandon(
        _ row: QueueRow, as status: Delivery.Status, because reason: Reason, of open: OpenNotification, now: Timestamp
    ) throws {
        guard try dequeue(row) else { return }
        var entry = LogRow(status, for: row)
        // What kept a push back says more than that it expired.
        if status != .expired || entry.report.reason == nil {
            (entry.report.reason, entry.report.providerStatus) = (reason.rawValue, nil)
        }
        open.stored.notification.counts.queued -= 1
        try log(entry, for: open, now: now)
    }

    private func key(of lane: Lane) -> LaneKey? {
        state.apps[lane.route.app].map {
            LaneKey(app: $0.id, provider: lane.route.provider, environment: lane.route.environment, kind: lane.kind)
        }
    }

    /// Whatever follows a row's removal happens only if it was still there, so that nothing is counted twice.
    private func dequeue(_ row: QueueRow) throws -> Bool {
        guard try database.delete(row) else { return false }
        state.queued[row.lane.app, default: 0] -= 1
        return true
    }

    private func settle(_ settlement: Settlement, from lane: LaneKey, now: Timestamp) throws {
        var row = QueueRow(settlement.push, in: lane)
        guard try dequeue(row), let open = try open(row.notification) else { return }
        state.claims[lane]?.release()
        if let lesson = settlement.lesson { try learn(lesson, from: settlement.push, now: now) }
        switch settlement.fate {
        case .finished(let status, let environment):
            var entry = LogRow(status, for: row)
            entry.environment = environment
            open.stored.notification.counts.queued -= 1
            try log(entry, for: open, now: now)
        case .waits(let environment, let kind, let until):
            row.lane = LaneKey(app: lane.app, provider: lane.provider, environment: environment, kind: kind)
            row.position.due = until == .distantPast ? min(row.position.due, now.milliseconds) : until.milliseconds
            try enqueue(row)
            guard open.isCancelled || row.expiresAt <= now else { return }
            open.stored.wakeAt = now
            touch(open, now: now)
        }
    }

    private func claim(from lane: LaneKey, limit: Int, now: Timestamp) throws -> Claimed {
        var claims = state.claims[lane] ?? LaneClaims()
        defer { state.claims[lane] = claims }
        var claimed = Claimed()
        var rows: [(row: QueueRow, token: DeviceToken?, binding: Int, ownerBinding: Int)] = []
        let horizon = claims.horizon(now: now)
        try database.sql(
            """
            SELECT lane, due, queue.id, notification_id, device_id, queue.binding, queue.token, expires_at,
                attempts, reason,
                provider_status, devices.token, devices.binding, owner_binding
            FROM queue LEFT JOIN devices ON devices.id = device_id
            WHERE lane = ? AND (due, queue.id) > (?, ?) ORDER BY due, queue.id
            """
        ).bind(lane.code).bind(claims.start.due).bind(claims.start.id).scan { cursor in
            let row = try QueueRow(&cursor)
            guard rows.count < limit, row.position.due <= horizon else {
                claimed.nextDue = row.position.due <= horizon ? now : Timestamp(milliseconds: row.position.due)
                return false
            }
            rows.append((row, cursor.token(), cursor.int(), cursor.int()))
            return true
        }
        due[lane] = nil  // The answer says it more exactly.

        claimed.pushes.reserveCapacity(rows.count)
        for (row, deviceToken, binding, ownerBinding) in rows {
            guard let open = try open(row.notification) else {
                throw SQLiteError.damaged("a push without its notification")
            }
            if open.isCancelled {
                try abandon(row, as: .cancelled, because: .cancelled, of: open, now: now)
            } else if row.binding.map({ $0.version < ownerBinding }) == true {
                try abandon(row, as: .cancelled, because: .userChanged, of: open, now: now)
            } else if row.expiresAt <= now {
                try abandon(row, as: .expired, because: .expired, of: open, now: now)
            } else if let token = row.token ?? deviceToken {
                guard let message = try message(of: open) else {
                    try abandon(row, as: .failed, because: .unsendable, of: open, now: now)
                    continue
                }
                claims.claim(row.position)
                claimed.pushes.append(
                    Push(
                        id: row.position.id, lease: row.position.due, notification: row.notification, message: message,
                        token: token,
                        binding: row.binding.map { Binding(device: $0.device, version: binding) },
                        reference: PushReference(push: row.position.id, salt: salt), expiresAt: row.expiresAt,
                        report: row.report))
            } else {
                try abandon(row, as: .cancelled, because: .deviceDeleted, of: open, now: now)
            }
        }
        return claimed
    }
}
