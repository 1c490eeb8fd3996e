import JSON

/// A notification's `where`. A device must fit every condition, and none of those under `not`.
package struct DeviceFilter: Sendable {
    package enum Field: String, Vocabulary { case tags, locales, providers, topics, not }

    /// Each is met by any one of its values.
    private enum Condition {
        case tag(Name, Set<Name>)
        case locales(Set<LanguageTag>)
        case providers([ProviderKind])
        case topics(Set<Name>)

        func isMet(by device: Device) -> Bool {
            switch self {
            case .tag(let name, let values):
                device.interests.tags[name].map { values.contains(Name(stored: $0.value)) } ?? false
            case .locales(let tags):
                device.locale.flatMap { LanguageTag($0.text) }?.fallbacks.contains(where: tags.contains) ?? false
            case .providers(let providers): providers.contains(device.provider)
            case .topics(let topics): device.interests.topics.keys.contains(where: topics.contains)
            }
        }
    }

    private static let listLimit: Int = 1000

    private var required: [Condition] = []
    private var excluded: [Condition] = []

    init(reading json: JSON, isNegated: Bool = false) throws {
        try json.readFields { (field: Field, value: JSON) in
            switch field {
            case .tags: required += try Self.readTags(value)
            case .locales:
                required.append(.locales(Set(try value.readList(limit: Self.listLimit, LanguageTag.init(reading:)))))
            case .providers:
                required.append(.providers(try value.readList(limit: Self.listLimit) { try $0.readWord() }))
            case .topics: required.append(.topics(Set(try Interests.readTopics(value))))
            case .not:
                guard !isNegated else { throw InputProblem("cannot stand inside another not.") }
                excluded = try DeviceFilter(reading: value, isNegated: true).required
            }
        }
    }

    package func admits(_ device: Device) -> Bool {
        required.allSatisfy { $0.isMet(by: device) } && !excluded.contains { $0.isMet(by: device) }
    }

    /// Whether any device of that provider could be admitted.
    func admits(_ provider: ProviderKind) -> Bool {
        func lists(_ conditions: [Condition]) -> [[ProviderKind]] {
            conditions.compactMap { if case .providers(let list) = $0 { list } else { nil } }
        }
        return lists(required).allSatisfy { $0.contains(provider) }
            && !lists(excluded).contains { $0.contains(provider) }
    }

    private static func readTags(_ json: JSON) throws -> [Condition] {
        let members = try json.readObject()
        guard members.count <= Interests.tagLimit else {
            throw InputProblem("has \(members.count) entries; the limit is \(Interests.tagLimit).")
        }
        return try members.map { member in
            try JSON.inside(member.name) {
                let values =
                    member.value.elements == nil
                    ? [try Interests.readTagValue(member.value)]
                    : try member.value.readList(limit: listLimit, Interests.readTagValue)
                return .tag(try Name(member.name), Set(values.map(Name.init(stored:))))
            }
        }
    }
}
