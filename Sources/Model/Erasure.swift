import JSON

/// What is to vanish with a user.
package struct Erasure: Sendable {
    package let user: Name
    package var tokens: Set<DeviceToken> = []
    package var devices: Set<DeviceID> = []

    package init(user: Name) { self.user = user }

    /// A stored `to` without the user and the tokens.
    package func applied(to audience: JSON) -> JSON {
        audience.mappingLists { name, entries in
            switch Audience.Field(rawValue: name) {
            case .users: entries.filter { $0.string.map(Name.init(stored:)) != user }
            case .tokens: entries.filter { !tokens.contains(DeviceToken(stored: $0.string ?? "")) }
            default: entries
            }
        }
    }

    /// For each of an audience's named entries, in the order in which they are read, whether it goes.
    package func removals(from audience: Audience) -> [Bool] {
        audience.tokens.map(tokens.contains) + audience.devices.map { _ in false } + audience.users.map { $0 == user }
    }
}
