import JSON

/// A notification's `to`: the union of all that it names, each entry once.
package struct Audience: Sendable {
    package enum Field: String, Vocabulary { case users, devices, topics, tokens, all, provider, environment, channel }

    package static let listLimit: Int = 10_000

    package var tokens: [DeviceToken] = []
    package var devices: [DeviceID] = []
    package var users: [Name] = []
    package var topics: [Name] = []
    package var isEveryone: Bool = false
    package var channel: ChannelID?
    /// Hints for those of `tokens` that are not registered.
    package var provider: ProviderKind = .apns
    package var environment: Environment?
    /// The entries of `tokens` that are none. The rest are sent.
    package private(set) var rejected: [RejectedToken] = []

    package init() {}

    package init(reading json: JSON) throws {
        var written: [JSON] = []
        try json.readFields { (field: Field, value: JSON) in
            switch field {
            case .users: users = try value.readList(limit: Self.listLimit, Name.init(readingUser:)).distinct
            case .devices: devices = try value.readList(limit: Self.listLimit, DeviceID.init(reading:)).distinct
            case .topics: topics = try value.readList(limit: Self.listLimit, Name.init(reading:)).distinct
            case .tokens: written = try value.readList(limit: Self.listLimit, \.self)
            case .all: isEveryone = try value.readBool()
            case .channel: channel = try ChannelID(reading: value)
            case .provider: provider = try value.readWord()
            case .environment: environment = try Environment(reading: value)
            }
        }
        var firstProblem: InputProblem?
        for (index, entry) in written.enumerated() {
            do { tokens.append(try DeviceToken(reading: entry, for: provider)) } catch let problem as InputProblem {
                rejected.append(RejectedToken(index: index, detail: "The token " + problem.complaint))
                firstProblem = firstProblem ?? problem.under(String(index)).under("tokens")
            }
        }
        tokens = tokens.distinct
        if let channel {
            guard written.isEmpty, namedCount == 0, !hasGroups else {
                throw InputProblem("must stand alone.", at: "channel")
            }
            // From here on a channel travels as a token that is not registered.
            (tokens, provider, environment) = ([DeviceToken(stored: channel.description)], .apns, channel.environment)
        }
        guard namedCount > 0 || hasGroups else {
            throw firstProblem
                ?? InputProblem(
                    "names nobody. Give users, devices, topics or tokens, or all: true.", code: "empty_audience")
        }
    }

    /// `json` with each token and user in the one spelling that erasure looks for.
    func canonical(_ json: JSON) -> JSON {
        guard
            json["tokens"]?.elements?.elementsEqual(tokens, by: { $0.string == $1.text }) == false
                || json["users"]?.elements?.contains(where: { $0.string == nil }) == true
        else { return json }
        return json.mappingLists { name, entries in
            switch Field(rawValue: name) {
            case .tokens:
                entries.map { entry in
                    (try? DeviceToken(reading: entry, for: provider)).map { .string($0.text) } ?? entry
                }
            case .users: entries.map { .string($0.string ?? $0.text) }
            default: entries
            }
        }
    }

    /// Tokens, devices and users, as against topics and everyone.
    package var namedCount: Int { tokens.count + devices.count + users.count }
    package var hasGroups: Bool { isEveryone || !topics.isEmpty }
}

package struct RejectedToken: Equatable, Sendable {
    package let index: Int
    package let detail: String

    package init(index: Int, detail: String) {
        self.index = index
        self.detail = detail
    }
}
