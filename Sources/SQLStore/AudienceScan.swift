import Basics
import Model

/// One entry of an audience, looked up.
enum Recipient {
    case device(Target, due: Timestamp)
    case unregistered(DeviceToken, due: Timestamp)
    /// Named, but it leads to no push.
    case skippedDevice(DeviceID, binding: Int?, Reason)
    case skippedUser(Name, Reason)
    case skippedToken(DeviceToken, Reason)

    /// What a fan-out needs of a device.
    struct Target {
        let binding: Binding
        let provider: ProviderKind
        var environment: Environment?
        let kind: TokenKind
        let isActive: Bool

        /// Reads `id, binding, provider, environment, kind, retired_at`.
        init(_ row: inout Row) throws(DatabaseError) {
            binding = Binding(device: DeviceID(number: row.int()), version: row.int())
            (provider, environment, kind) = (try row.word(), try row.optionalWord(), try row.word())
            isActive = row.optionalInt() == nil
        }
    }

    var isSkipped: Bool {
        switch self {
        case .device, .unregistered: false
        case .skippedDevice, .skippedUser, .skippedToken: true
        }
    }

    var deviceID: DeviceID? {
        switch self {
        case .device(let target, _): target.binding.device
        case .skippedDevice(let id, _, _): id
        case .unregistered, .skippedUser, .skippedToken: nil
        }
    }
}

/// Reads an audience a stretch at a time: its tokens, devices and users, and then its topics or everyone, in the
/// order of the device ids. A device comes once within the groups, but the caller must weed out those named before.
struct AudienceScan {
    struct Position {
        /// An index into the named entries. One more is the groups, and beyond that the end.
        var entry: Int = 0
        var afterDevice: Int = 0
    }

    struct Stretch {
        var named: [Recipient] = []
        var fromGroups: [Recipient] = []
        /// Rows looked at, whether or not they led anywhere.
        var cost: Int = 0
    }

    let database: Database
    let app: Int
    let audience: Audience
    let message: Message
    let accepted: Timestamp
    let now: Timestamp
    var lastDevice: Int
    var position: Position = Position()

    var isFinished: Bool { position.entry >= audience.namedCount + (audience.hasGroups ? 1 : 0) }

    /// What `next` will ask for the first token, or else the first user.
    func anticipate(limit: Int) throws {
        try (audience.tokens.first.map(query) ?? audience.users.first.map { try query($0, count: limit + 1) })?
            .anticipate()
    }

    mutating func next(limit: Int) throws -> Stretch {
        var stretch = Stretch()
        while !isFinished, stretch.cost < limit {
            let (entry, devicesFrom) = (position.entry, audience.tokens.count)
            let usersFrom = devicesFrom + audience.devices.count
            switch entry {
            case ..<devicesFrom: try read(token: audience.tokens[entry], into: &stretch)
            case ..<usersFrom: try read(device: audience.devices[entry - devicesFrom], into: &stretch)
            case ..<audience.namedCount:
                try read(user: audience.users[entry - usersFrom], limit: limit - stretch.cost, into: &stretch)
            default: try readGroups(limit: limit - stretch.cost, into: &stretch)
            }
        }
        return stretch
    }

    private func verdict(on target: Recipient.Target?, isNamedByToken: Bool = false) throws -> Message.Verdict {
        guard message.suits(target?.provider ?? audience.provider) else { return .leaveOut(.noActiveDevice) }
        // A token is tried whatever is known of its device's kind and status.
        guard isNamedByToken || target.map({ $0.isActive && $0.kind == message.tokenKind }) == true else {
            return .leaveOut(.noActiveDevice)
        }
        let device = try target.flatMap {
            message.looksAtDevices ? try database.device($0.binding.device, app: app) : nil
        }
        return message.verdict(on: device?.device, isNamedByToken: isNamedByToken, accepted: accepted, now: now)
    }

    private func recipient(_ target: Recipient.Target, _ verdict: Message.Verdict) -> Recipient {
        switch verdict {
        case .send(let due): .device(target, due: due)
        case .skip(let reason), .leaveOut(let reason):
            .skippedDevice(target.binding.device, binding: target.binding.version, reason)
        }
    }

    /// Adds those of a user's or a group's devices that belong to the audience.
    private func add(_ targets: ArraySlice<Recipient.Target>, to recipients: inout [Recipient]) throws {
        for target in targets {
            let verdict = try verdict(on: target)
            if verdict.reasonToLeaveOut == nil { recipients.append(recipient(target, verdict)) }
        }
    }

    private mutating func read(token: DeviceToken, into stretch: inout Stretch) throws {
        var target = try query(token).first(Recipient.Target.init)
        if target?.environment == nil { target?.environment = audience.environment }
        switch (target, try verdict(on: target, isNamedByToken: true)) {
        case (let target?, let verdict): stretch.named.append(recipient(target, verdict))
        case (nil, .send(let due)): stretch.named.append(.unregistered(token, due: due))
        case (nil, .skip(let reason)), (nil, .leaveOut(let reason)): stretch.named.append(.skippedToken(token, reason))
        }
        advance(&stretch)
    }

    private mutating func read(device id: DeviceID, into stretch: inout Stretch) throws {
        let found = try target(id.number).map { recipient($0, try verdict(on: $0)) }
        stretch.named.append(found ?? .skippedDevice(id, binding: nil, .noActiveDevice))
        advance(&stretch)
    }

    private mutating func read(user: Name, limit: Int, into stretch: inout Stretch) throws {
        let (targets, countBefore) = (try query(user, count: limit + 1).all(Recipient.Target.init), stretch.named.count)
        try add(targets.prefix(limit), to: &stretch.named)
        if position.afterDevice == 0, stretch.named.count == countBefore {
            // Whether the user gets nothing may depend on devices beyond this stretch.
            let all = targets.count > limit ? try query(user, count: .max).all(Recipient.Target.init) : targets
            let reasons = try all.map { try verdict(on: $0).reasonToLeaveOut }
            if !reasons.contains(nil) {
                stretch.named.append(.skippedUser(user, reasons.contains(.filtered) ? .filtered : .noActiveDevice))
            }
        }
        advance(&stretch, found: targets.count, limit: limit) { targets[limit - 1].binding.device.number }
    }

    private func query(_ token: DeviceToken) throws -> Statement {
        try database.sql(
            "SELECT id, binding, provider, environment, kind, retired_at FROM devices WHERE token = ? AND app = ?"
        ).bind(token.text).bind(app)
    }

    private func query(_ user: Name, count: Int) throws -> Statement {
        try database.sql(
            """
            SELECT id, binding, provider, environment, kind, retired_at FROM devices INDEXED BY devices_by_user
            WHERE user = ? AND app = ? AND id > ? AND id <= ? AND kind = ? AND retired_at IS NULL ORDER BY id LIMIT ?
            """
        ).bind(user.text).bind(app).bind(position.afterDevice).bind(lastDevice).bind(message.tokenKind.code).bind(count)
    }

    private mutating func readGroups(limit: Int, into stretch: inout Stretch) throws {
        let targets =
            audience.isEveryone
            ? try database.sql(
                """
                SELECT id, binding, provider, environment, kind, retired_at FROM devices INDEXED BY devices_by_app
                WHERE app = ? AND id > ? AND id <= ? ORDER BY id LIMIT ?
                """
            ).bind(app).bind(position.afterDevice).bind(lastDevice).bind(limit + 1).all(Recipient.Target.init)
            : try subscribers(count: limit + 1)
        try add(targets.prefix(limit), to: &stretch.fromGroups)
        advance(&stretch, found: targets.count, limit: limit) { targets[limit - 1].binding.device.number }
    }

    /// Those with the lowest `count` ids over all the topics. Each topic is read only as far as could still matter.
    private func subscribers(count: Int) throws -> [Recipient.Target] {
        var lowest: [Recipient.Target] = []
        for topic in audience.topics {
            let found = try database.sql(
                """
                SELECT id, binding, provider, environment, kind, retired_at FROM subscriptions JOIN devices ON id =
                    device_id
                WHERE subscriptions.app = ? AND topic = ? AND device_id > ? AND device_id <= ? ORDER BY device_id
                    LIMIT ?
                """
            ).bind(app).bind(topic.text).bind(position.afterDevice).bind(
                lowest.count == count ? lowest.last?.binding.device.number : lastDevice
            )
            .bind(count).all(Recipient.Target.init)
            guard !lowest.isEmpty, !found.isEmpty else {
                lowest += found
                continue
            }
            let byID = Dictionary((lowest + found).map { ($0.binding.device.number, $0) }) { first, _ in first }
            lowest = byID.sorted { $0.key < $1.key }.prefix(count).map(\.value)
        }
        return lowest
    }

    private func target(_ id: Int) throws -> Recipient.Target? {
        try database.sql(
            "SELECT id, binding, provider, environment, kind, retired_at FROM devices WHERE id = ? AND app = ?"
        )
        .bind(id).bind(app).first(Recipient.Target.init)
    }

    /// Queries ask for one row more than `limit`, which tells whether the entry has more.
    private mutating func advance(
        _ stretch: inout Stretch, found: Int = 1, limit: Int = 1, lastTaken: () -> Int = { 0 }
    ) {
        stretch.cost += max(1, min(found, limit))
        position =
            found > limit
            ? Position(entry: position.entry, afterDevice: lastTaken()) : Position(entry: position.entry + 1)
    }
}
