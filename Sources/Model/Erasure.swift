import JSON

/// A user, with the devices and tokens that are nobody else's: what is to vanish with her, and what her export may show.
package struct Erasure: Sendable {
    /// What is left of a message that was hers alone. None of these holds a caller's text.
    private static let impersonalFields: Set<Message.Field> = [
        .purpose, .pushType, .priority, .ttl, .expiresAt, .sendAt, .delay, .localTime, .timeZone, .rate, .track,
    ]

    package let user: Name
    package var tokens: Set<DeviceToken> = []
    package var devices: Set<DeviceID> = []
    /// Devices change hands, so for one notification the log may know better whose they were.
    private var sightings: [NotificationID: [(device: DeviceID, token: DeviceToken?, wasHers: Bool)]] = [:]

    package init(user: Name) { self.user = user }

    /// Notes that a push went to a device while it had a user.
    package mutating func note(_ device: DeviceID, token: DeviceToken?, of owner: Name, in id: NotificationID) {
        sightings[id, default: []].append((device, token, owner == user))
    }

    /// With the devices and tokens that were hers when that notification was sent.
    package func asOf(_ id: NotificationID) -> Erasure {
        var then: Erasure = self
        for (device, token, wasHers) in sightings[id] ?? [] {
            if wasHers { then.devices.insert(device) } else { then.devices.remove(device) }
            guard let token else { continue }
            if wasHers { then.tokens.insert(token) } else { then.tokens.remove(token) }
        }
        return then
    }

    /// A stored `to` with null in place of the user, the devices and the tokens. The other entries keep their places, by which the
    /// rejected ones are known.
    package func applied(to audience: JSON) -> JSON {
        audience.mappingLists { name, entries in
            entries.map { owns($0, in: name) == true ? .null : $0 }
        }
    }

    /// A `where` without the user. A list that is left empty matches nobody.
    package func applied(toFilter filter: JSON) -> JSON {
        guard filter.members != nil else { return filter }
        return filter.replacing("not", with: applied(toFilter: filter["not"] ?? .null)).mappingLists { name, entries in
            name == "users" ? entries.filter { (try? Name(readingUser: $0)) != user } : entries
        }
    }

    package func applied(to audience: Audience) -> Audience {
        var rest: Audience = audience
        rest.users.removeAll { $0 == user }
        rest.tokens.removeAll(where: tokens.contains)
        return rest
    }

    /// Whether a stored `to` has her id, or one of her devices or tokens.
    package func isNamed(in audience: JSON) -> Bool { owners(in: audience).contains(true) }

    /// Whether a stored `to` names her and reaches nobody else.
    package func isAlone(in audience: JSON) -> Bool {
        let owners: [Bool] = owners(in: audience)
        return !owners.isEmpty && !owners.contains(false) && audience["all"] != .bool(true)
            && audience["topics"]?.elements?.isEmpty != false
    }

    /// A request without the ids and tokens of others. Nil unless its `to` names her.
    package func share(of request: JSON) -> JSON? {
        guard let audience = request["to"], isNamed(in: audience) else { return nil }
        return request.replacing("to", with: withoutOthers(audience))
            .replacing("where", with: withoutOthers(request["where"] ?? .null))
    }

    private func withoutOthers(_ selection: JSON) -> JSON {
        guard selection.members != nil else { return selection }
        return selection.replacing("not", with: withoutOthers(selection["not"] ?? .null)).mappingLists {
            name, entries in
            entries.filter { owns($0, in: name) != false }
        }
    }

    package static func withoutText(_ message: JSON) -> JSON {
        .object(
            (message.members ?? []).filter { Message.Field(rawValue: $0.name).map(impersonalFields.contains) == true })
    }

    /// For each recipient that is named, whether it is her.
    private func owners(in audience: JSON) -> [Bool] {
        (audience.members ?? []).flatMap { list in
            (list.value.elements ?? []).filter { !$0.isNull }.compactMap { owns($0, in: list.name) }
        }
    }

    /// Nil in a list that does not name recipients.
    private func owns(_ entry: JSON, in list: String) -> Bool? {
        switch Audience.Field(rawValue: list) {
        case .users: (try? Name(readingUser: entry)) == user
        case .devices: entry.string.flatMap { DeviceID($0) }.map(devices.contains) == true
        case .tokens: tokens.contains(DeviceToken(stored: entry.string ?? ""))
        default: nil
        }
    }

    /// A stored `to` without the gaps that erasures have left in it.
    package static func closingGaps(in audience: JSON) -> JSON {
        audience.mappingLists { _, entries in entries.filter { !$0.isNull } }
    }
}
