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
        count(
            Tally.Outcome(provider: entry.provider, status: entry.status, reason: entry.report.reason),
            app: open.stored.app, at: now)
        if entry.status == .failed {
            try announce(.deliveryFailed, about: state.counters.delivery, app: open.stored.app, now: now)
        }
        touch(open, now: now)
    }

    /// Logs a row that is not claimed and will never be sent.
    func abandon(
        _ row: QueueRow, as status: Delivery.Status, because reason: Reason, of open: OpenNotification, now: Timestamp
    ) throws {
        if try dequeue(row) { try log(row, as: status, because: reason, for: open, now: now) }
    }

    private func log(
        _ row: QueueRow, as status: Delivery.Status, because reason: Reason, for open: OpenNotification, now: Timestamp
    ) throws {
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
        if let lesson = settlement.lesson { try learn(lesson, from: settlement.push, app: lane.app, now: now) }
        switch settlement.fate {
        case .finished(let status, let environment):
            var entry = LogRow(status, for: row)
            entry.environment = environment
            open.stored.notification.counts.queued -= 1
            try log(entry, for: open, now: now)
        case .waits where open.isCancelled: try log(row, as: .cancelled, because: .cancelled, for: open, now: now)
        case .waits where row.expiresAt <= now: try log(row, as: .expired, because: .expired, for: open, now: now)
        case .waits(let environment, let kind, let until):
            row.lane = LaneKey(app: lane.app, provider: lane.provider, environment: environment, kind: kind)
            row.position.due = until == .distantPast ? min(row.position.due, now.milliseconds) : until.milliseconds
            try enqueue(row)

        }
    }

    private func claim(from lane: LaneKey, limit: Int, now: Timestamp) throws -> Claimed {
        let claims = state.claims[lane] ?? LaneClaims()
        var claimed = Claimed()
        var rows: [(row: QueueRow, device: Addressee?)] = []
        let horizon = claims.horizon(now: now)
        try database.sql(
            """
            SELECT queue.*, devices.token, devices.binding, owner_binding, permissions, locale, public_key
            FROM queue LEFT JOIN devices ON devices.id = device_id
            WHERE lane = ? AND (due, queue.id) > (?, ?) ORDER BY due, queue.id
            """
        ).bind(lane.code).bind(claims.start.due).bind(claims.start.id).scan { cursor in
            let row = try QueueRow(&cursor)
            guard rows.count < limit, row.position.due <= horizon else {
                claimed.nextDue = row.position.due <= horizon ? now : Timestamp(milliseconds: row.position.due)
                return false
            }
            rows.append((row, Addressee(&cursor)))
            return true
        }
        due[lane] = nil  // The answer says it more exactly.
        claimed.pushes.reserveCapacity(rows.count)
        for (row, device) in rows {
            guard let push = try push(for: row, to: device, now: now) else { continue }
            state.claims[lane, default: LaneClaims()].claim(row.position)
            claimed.pushes.append(push)
        }
        return claimed
    }

    /// Nil when the row has been logged or put off instead.
    private func push(for row: QueueRow, to device: Addressee?, now: Timestamp) throws -> Push? {
        guard let open = try open(row.notification) else {
            throw SQLiteError.damaged("a push without its notification")
        }
        func end(as status: Delivery.Status, because reason: Reason) throws -> Push? {
            try abandon(row, as: status, because: reason, of: open, now: now)
            return nil
        }
        if open.isCancelled { return try end(as: .cancelled, because: .cancelled) }
        if let binding = row.binding, binding.version < device?.ownerBinding ?? 0 {
            return try end(as: .cancelled, because: .userChanged)
        }
        guard now < row.expiresAt else { return try end(as: .expired, because: .expired) }
        guard let token = row.token ?? device?.token else { return try end(as: .cancelled, because: .deviceDeleted) }
        guard let message = try message(of: open) else { return try end(as: .failed, because: .unsendable) }
        if message.isSealed, device?.publicKey == nil { return try end(as: .skipped, because: .noPublicKey) }
        if let rate = message.rate, let turn = open.pacer.delay(rate: rate, now: now) {
            try putOff(row, until: turn, lifetime: message.lifetime)
            return nil
        }

        var (context, report) = (
            RenderContext(notification: row.notification, dueAt: row.firstDue, expiresAt: row.expiresAt), row.report
        )
        context.language = message.content.language(for: device?.locale)
        if message.isSealed { context.publicKey = device?.publicKey }
        report.isMuted = device?.permissions?.deniesAlerts == true && message.showsAlert
        return Push(
            id: row.position.id, lease: row.position.due, message: message, token: token,
            binding: row.binding.map { Binding(device: $0.device, version: device?.binding ?? $0.version) },
            reference: PushReference(push: row.position.id, salt: salt), context: context, report: report)
    }

    /// A push that has not been tried falls due only at its turn, so its time to live starts then.
    private func putOff(_ row: QueueRow, until turn: Timestamp, lifetime: Lifetime) throws {
        guard try dequeue(row) else { return }
        var row = row
        row.position.due = turn.milliseconds
        if row.report.attempts == 0 { (row.firstDue, row.expiresAt) = (turn, lifetime.deadline(from: turn)) }
        try enqueue(row)
    }
}
