import JSON

/// What is to vanish with a user.
package struct Erasure: Sendable {
    package let user: Name
    package var tokens: Set<DeviceToken> = []
    package var devices: Set<DeviceID> = []

    package init(user: Name) { self.user = user }

    /// A stored `to` without the user and the tokens.
    package func applied(to audience: JSON) -> JSON {
        .object(
            (audience.members ?? []).map { member in
                guard let entries = member.value.elements else { return member }
                return JSON.Member(
                    member.name,
                    .array(
                        entries.filter { entry in
                            let text = entry.string ?? ""
                            return member.name == "users"
                                ? Name(stored: text) != user
                                : member.name != "tokens" || !tokens.contains(DeviceToken(stored: text))
                        }))
            })
    }

    /// For each of an audience's named entries, in the order in which they are read, whether it goes.
    package func removals(from audience: Audience) -> [Bool] {
        audience.tokens.map(tokens.contains) + audience.devices.map { _ in false } + audience.users.map { $0 == user }
    }
}
