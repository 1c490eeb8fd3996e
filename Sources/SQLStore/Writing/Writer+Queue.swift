import Basics
import Engine
import Model

/// The dispatcher's turn: rows leave the queue for the log, or go back, or are claimed.
extension Writer {
    func take(_ turn: Turn) throws -> [Claimed] {
        for (lane, settled) in turn.settlements {
            guard let key = key(of: lane) else { continue }
            let rows = settled.map { QueueRow($0, in: key) }
            try anticipate(rows.lazy.map(\.notification), withMessages: false)
            // Whatever follows a row's removal happens only if its claim still stood, so that nothing counts twice.
            let wereHeld = try coordinator.removeClaimed(rows, in: key)
            coordinator.queued[key.app, default: 0] -= wereHeld.count { $0 }
            for index in rows.indices where wereHeld[index] {
                try settle(settled[index], rows[index], now: turn.now)
            }
        }
        if turn.doesChores { try doChores(now: turn.now) }
        for name in turn.expansions {
            if let app = state.apps[name] { try expand(app, by: turn.stretchLength, now: turn.now) }
        }
        return try turn.claims.map { lane, limit in
            try key(of: lane).map { try claim(from: $0, limit: limit, now: turn.now) } ?? Claimed()
        }
    }

    func enqueue(_ row: QueueRow) throws {
        var row = row
        let wanted = row.position.due
        row.position = coordinator.place(row.position, in: row.lane)
        try database.insert(row)
        coordinator.queued[row.lane.app, default: 0] += 1
        if wanted < due[row.lane] ?? .max { due[row.lane] = wanted }
    }

    func log(_ entry: LogRow, for open: OpenNotification, now: Timestamp) throws {
        let id = try coordinator.nextID(.delivery)
        try database.insert(entry, id: id, app: open.stored.app, notification: open.id, at: now)
        open.stored.notification.counts[entry.status] += 1
        count(
            Tally.Outcome(provider: entry.provider, status: entry.status, reason: entry.report.reason),
            app: open.stored.app, at: now)
        if entry.status == .failed {
            try announce(.deliveryFailed, about: id, app: open.stored.app, now: now)
        }
        touch(open, now: now)
    }

    /// Logs a row that is not claimed and will never be sent.
    func abandon(
        _ row: QueueRow, as status: Delivery.Status, because reason: Reason, of open: OpenNotification, now: Timestamp
    ) throws {
        try dequeue(row)
        try log(row, as: status, because: reason, for: open, now: now)
    }

    private func log(
        _ row: QueueRow, as status: Delivery.Status, because reason: Reason, for open: OpenNotification, now: Timestamp
    ) throws {
        var entry = LogRow(status, for: row)
        // What kept a push back says more than that it expired.
        if status != .expired || entry.report.reason == nil {
            entry.report.reason = reason.rawValue
            entry.report.providerStatus = nil
            entry.report.detail = nil
        }
        open.stored.notification.counts.queued -= 1
        try log(entry, for: open, now: now)
    }

    private func key(of lane: Lane) -> LaneKey? {
        state.apps[lane.route.app].map {
            LaneKey(app: $0.id, provider: lane.route.provider, environment: lane.route.environment, kind: lane.kind)
        }
    }

    private func dequeue(_ row: QueueRow) throws {
        try database.delete(row)
        coordinator.queued[row.lane.app, default: 0] -= 1
    }

    private func settle(_ settlement: Settlement, _ released: QueueRow, now: Timestamp) throws {
        var row = released
        let lane = row.lane
        guard let open = try open(row.notification) else { return }
        if let deviceUpdate = settlement.deviceUpdate {
            try learn(deviceUpdate, from: settlement, app: lane.app, now: now)
        }
        switch settlement.disposition {
        case .finished(let status, let environment):
            var entry = LogRow(status, for: row)
            entry.environment = environment
            open.stored.notification.counts.queued -= 1
            try log(entry, for: open, now: now)
        case .waits where open.isCancelled: try log(row, as: .cancelled, because: .cancelled, for: open, now: now)
        case .waits where row.expiresAt <= now: try log(row, as: .expired, because: .expired, for: open, now: now)
        case .waits(let environment, let kind, let until):
            row.lane = LaneKey(app: lane.app, provider: lane.provider, environment: environment, kind: kind)
            row.position.due = until?.milliseconds ?? min(row.position.due, now.milliseconds)
            try enqueue(row)
        }
    }

    private func claim(from lane: LaneKey, limit: Int, now: Timestamp) throws -> Claimed {
        var claimed = Claimed()
        let rows: [(QueueRow, Addressee?)]
        (rows, claimed.nextDue) = try coordinator.candidates(in: lane, limit: limit, now: now)
        try anticipate(rows.lazy.map(\.0.notification), withMessages: true)
        due[lane] = nil  // The answer says it more exactly.
        claimed.pushes.reserveCapacity(rows.count)
        for (row, device) in rows {
            guard let push = try push(for: row, to: device, now: now) else { continue }
            coordinator.hold(row)
            claimed.pushes.append(push)
        }
        return claimed
    }

    /// Nil when the row has been logged or put off instead.
    private func push(for row: QueueRow, to device: Addressee?, now: Timestamp) throws -> Push? {
        guard let open = try open(row.notification) else {
            throw DatabaseError.damaged("a push without its notification")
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
        if message.rate != nil { touch(open, now: now) }
        if let rate = message.rate, let turn = open.stored.pacer.delay(rate: rate, now: now) {
            try putOff(row, until: turn, lifetime: message.lifetime)
            return nil
        }

        var (context, report) = (
            RenderContext(notification: row.notification, dueAt: row.firstDue, expiresAt: row.expiresAt), row.report
        )
        context.language = message.language(for: device?.locale)
        if message.isSealed { context.publicKey = device?.publicKey }
        report.isMuted = device?.permissions?.deniesAlerts == true && message.showsAlert
        return Push(
            id: row.position.id, lease: row.position.due, message: message, token: token,
            binding: row.binding.map { Binding(device: $0.device, version: device?.binding ?? $0.version) },
            knownEnvironment: device?.environment, reference: PushReference(push: row.position.id, salt: salt),
            context: context, report: report)
    }

    /// A push that has not been tried falls due only at its turn, so its time to live starts then.
    private func putOff(_ row: QueueRow, until turn: Timestamp, lifetime: Lifetime) throws {
        try dequeue(row)
        var row = row
        row.position.due = turn.milliseconds
        if row.report.attempts == 0 { (row.firstDue, row.expiresAt) = (turn, lifetime.deadline(from: turn)) }
        try enqueue(row)
    }
}
