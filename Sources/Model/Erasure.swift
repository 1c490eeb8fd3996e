import JSON

/// What is to vanish with a user.
package struct Erasure: Sendable {
    package let user: Name
    package var tokens: Set<DeviceToken> = []
    package var devices: Set<DeviceID> = []

    package init(user: Name) { self.user = user }

    /// A stored `to` with null in place of the user and the tokens. The other entries keep their places, by which the
    /// rejected ones are known.
    package func applied(to audience: JSON) -> JSON {
        audience.mappingLists { name, entries in
            switch Audience.Field(rawValue: name) {
            case .users: entries.map { $0.string.map(Name.init(stored:)) == user ? .null : $0 }
            case .tokens: entries.map { tokens.contains(DeviceToken(stored: $0.string ?? "")) ? .null : $0 }
            default: entries
            }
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

    /// A stored `to` without the gaps that erasures have left in it.
    package static func closingGaps(in audience: JSON) -> JSON {
        audience.mappingLists { _, entries in entries.filter { !$0.isNull } }
    }
}
