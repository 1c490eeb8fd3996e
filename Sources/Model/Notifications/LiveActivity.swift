import Basics
import JSON

/// A notification's `live_activity`.
package struct LiveActivity: Sendable {
    package enum Event: String, Vocabulary { case start, update, end }

    package enum Field: String, Vocabulary {
        case event, activity, state, attributes, channel
        case attributesType = "attributes_type"
        case staleAt = "stale_at"
        case dismissAt = "dismiss_at"
    }

    package private(set) var event: Event = .update
    package private(set) var activity: Name?
    package private(set) var state: JSON?
    package private(set) var attributesType: String?
    package private(set) var attributes: JSON?
    package private(set) var staleAt: Timestamp?
    package private(set) var dismissAt: Timestamp?
    /// Apple's id of the channel that a new activity is to follow.
    package private(set) var channel: String?

    init(reading json: JSON) throws {
        var given: Set<Field> = []
        try json.readFields { (field: Field, value: JSON) in
            given.insert(field)
            switch field {
            case .event: event = try value.readWord()
            case .activity: activity = try Name(reading: value)
            case .state: state = .object(try value.readObject())
            case .attributesType: attributesType = try Name(reading: value).text
            case .attributes: attributes = .object(try value.readObject())
            case .staleAt: staleAt = try value.readTime()
            case .dismissAt: dismissAt = try value.readTime()
            case .channel: channel = try ChannelID.readProviderID(value)
            }
        }
        let (required, foreign): ([Field], [Field]) =
            switch event {
            case .start: ([.state, .attributesType, .attributes], [.dismissAt])
            case .update: ([.event, .state], [.attributesType, .attributes, .channel, .dismissAt])
            case .end: ([.state], [.attributesType, .attributes, .channel])
            }
        if let missing = required.first(where: { !given.contains($0) }) {
            throw InputProblem(
                missing == .event ? "is required: start, update or end." : "is required to \(event) an activity.",
                at: missing.rawValue)
        }
        if let extra = foreign.first(where: given.contains) {
            throw InputProblem("does not go with the event \(event).", at: extra.rawValue)
        }
    }
}
