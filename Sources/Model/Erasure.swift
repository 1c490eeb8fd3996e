import JSON

/// A user, with the devices and tokens that are hers alone. It decides what an erasure removes, and what her export may show.
package struct Erasure: Sendable {
    /// A device and its token, with the stamps of the requests in which they meant this user.
    package struct Holding: Sendable {
        package let device: DeviceID
        let token: DeviceToken?
        let stamps: [Range<Int>]

        package init(device: DeviceID, token: DeviceToken?, stamps: [Range<Int>]) {
            self.device = device
            self.token = token
            self.stamps = stamps
        }
    }

    /// The fields that are kept when a message for her alone is erased. None of them holds a caller's text.
    private static let impersonalFields: Set<Message.Field> = [
        .purpose, .pushType, .priority, .ttl, .expiresAt, .sendAt, .delay, .localTime, .timeZone, .rate, .track,
    ]

    package let user: Name
    package var tokens: Set<DeviceToken> = []
    package var devices: Set<DeviceID> = []
    package var holdings: [Holding] = []
    /// Notifications that were for her alone. In `to.reached`, they stand for her.
    package var notifications: Set<NotificationID> = []
    /// Who had each device when a notification was sent to it, according to the log. This overrides `holdings`.
    private var sightings: [NotificationID: [(device: DeviceID, token: DeviceToken?, wasHers: Bool)]] = [:]
    /// The devices and tokens of the sightings in which they were hers.
    private var seen: (devices: Set<DeviceID>, tokens: Set<DeviceToken>) = ([], [])

    package init(user: Name) { self.user = user }

    /// Notes that a push went to a device while it had a user.
    package mutating func note(_ device: DeviceID, token: DeviceToken?, of owner: Name, in id: NotificationID) {
        sightings[id, default: []].append((device, token, owner == user))
        guard owner == user else { return }
        seen.devices.insert(device)
        if let token { seen.tokens.insert(token) }
    }

    /// A copy with the devices and tokens that were hers when the request with this stamp was accepted.
    package func asOf(stamp: Int, of id: NotificationID? = nil) -> Erasure {
        var then = Erasure(user: user)
        then.notifications = notifications
        let held = holdings.filter { $0.stamps.contains { $0.contains(stamp) } }.map { ($0.device, $0.token, true) }
        for (device, token, wasHers) in held + (id.flatMap { sightings[$0] } ?? []) {
            if wasHers { then.devices.insert(device) } else { then.devices.remove(device) }
            guard let token else { continue }
            if wasHers { then.tokens.insert(token) } else { then.tokens.remove(token) }
        }
        return then
    }

    /// A copy with every device and token that `asOf` can give.
    package func atAnyTime() -> Erasure {
        var ever = Erasure(user: user)
        ever.devices = seen.devices.union(holdings.map(\.device))
        ever.tokens = seen.tokens.union(holdings.compactMap(\.token))
        return ever
    }

    // MARK: Judging a request. `audience` is its stored `to`, and `filter` its `where`.

    /// Whether the request has her id, or one of her devices or tokens.
    package func isNamed(in audience: JSON, filter: JSON) -> Bool {
        [audience, filter, filter["not"] ?? .null].contains(where: lists)
    }

    /// Whether the request names her and can reach nobody else.
    package func isAlone(in audience: JSON, filter: JSON) -> Bool {
        let excluded = Set((filter["not"]?["users"]?.elements ?? []).map { Name(stored: $0.string ?? $0.text) })
        let named: JSON = audience.mappingLists { name, entries in
            entries.filter {
                name != "users" || owns($0, in: name) == true || !excluded.contains(Name(stored: $0.string ?? ""))
            }
        }
        if areAllHers(owners(in: named)), !Self.hasGroups(audience) {
            return true
        }
        // No filter applies to a token that is not registered.
        guard !owners(in: ["tokens": audience["tokens"] ?? .null]).contains(false) else { return false }
        return ["users", "devices"].contains { areAllHers(owners(in: .object([JSON.Member($0, filter[$0] ?? .null)]))) }
    }

    /// Whether erasures have left nobody in the audience.
    package static func isEmptied(_ audience: JSON) -> Bool {
        Erasure(user: Name(stored: "")).owners(in: audience).isEmpty && !hasGroups(audience)
    }

    private static func hasGroups(_ audience: JSON) -> Bool {
        audience["all"] == .bool(true) || ["topics", "lists"].contains { audience[$0]?.elements?.isEmpty == false }
    }

    // MARK: Erasing

    /// A stored `to` with null in place of the user, the devices and the tokens. The other entries keep their positions, since rejected
    /// tokens are recorded by index.
    package func applied(to audience: JSON) -> JSON {
        audience.mappingLists { name, entries in
            entries.map { owns($0, in: name) == true ? .null : $0 }
        }
    }

    /// A `where` without the user. A list that is left empty matches nobody.
    package func applied(toFilter filter: JSON) -> JSON {
        guard filter.members != nil else { return filter }
        return filter.replacing("not", with: applied(toFilter: filter["not"] ?? .null)).mappingLists { name, entries in
            name == "users" ? entries.filter { owns($0, in: name) != true } : entries
        }
    }

    package func applied(to audience: Audience) -> Audience {
        var rest: Audience = audience
        rest.users.removeAll { $0 == user }
        rest.tokens.removeAll(where: tokens.contains)
        return rest
    }

    package static func withoutText(_ message: JSON) -> JSON {
        .object(
            (message.members ?? []).filter { Message.Field(rawValue: $0.name).map(impersonalFields.contains) == true })
    }

    /// A stored `to` with null in place of the entries that were not valid tokens, and so reached nobody.
    package static func blanking(_ rejected: [RejectedToken], in audience: JSON) -> JSON {
        let places = Set(rejected.map(\.index))
        return audience.mappingLists { name, entries in
            name == "tokens" ? entries.enumerated().map { places.contains($0) ? .null : $1 } : entries
        }
    }

    /// A stored `to` without the gaps that erasures have left in it.
    package static func closingGaps(in audience: JSON) -> JSON {
        audience.mappingLists { _, entries in entries.filter { !$0.isNull } }
    }

    // MARK: Exporting

    /// A request without other people's ids and tokens. Nil unless it names her. If it names her only to exclude her, its text goes too.
    package func share(of request: JSON) -> JSON? {
        let audience: JSON = request["to"] ?? .null
        let filter: JSON = request["where"] ?? .null
        guard isNamed(in: audience, filter: filter) else { return nil }
        let hers: JSON = request.replacing("to", with: withoutOthers(audience))
            .replacing("where", with: withoutOthers(filter))
        guard !lists(audience), !lists(filter) else { return hers }
        let selection: [JSON.Member] = (hers.members ?? []).filter { ["to", "where"].contains($0.name) }
        return .object(selection + (Self.withoutText(request).members ?? []))
    }

    private func withoutOthers(_ selection: JSON) -> JSON {
        guard selection.members != nil else { return selection }
        return selection.replacing("not", with: withoutOthers(selection["not"] ?? .null)).mappingLists {
            name, entries in
            entries.filter { owns($0, in: name) != false }
        }
    }

    private func lists(_ selection: JSON) -> Bool { owners(in: selection).contains(true) }
    private func areAllHers(_ owners: [Bool]) -> Bool { !owners.isEmpty && !owners.contains(false) }

    /// For each recipient that is named, whether it is her.
    private func owners(in selection: JSON) -> [Bool] {
        (selection.members ?? []).flatMap { list in
            (list.value.elements ?? []).filter { !$0.isNull }.compactMap { owns($0, in: list.name) }
        }
    }

    /// Whether an entry stands for the user. Nil in a list that does not name recipients.
    private func owns(_ entry: JSON, in list: String) -> Bool? {
        switch Audience.Field(rawValue: list) {
        case .users: (try? Name(readingUser: entry)) == user
        case .devices: entry.string.flatMap { DeviceID($0) }.map(devices.contains) == true
        case .tokens: tokens.contains(DeviceToken(stored: entry.string ?? ""))
        case .reached: entry.string.flatMap { NotificationID($0) }.map(notifications.contains) == true
        default: nil
        }
    }
}
