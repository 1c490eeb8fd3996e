import Basics
import JSON

/// What a notification shows and carries, in no provider's words.
/// Read it in place, in its `Message`: a copy retains each of its many texts.
package struct Content: Sendable {
    package enum InterruptionLevel: String, Vocabulary {
        case passive, active, critical
        case timeSensitive = "time-sensitive"
    }

    package internal(set) var alert: Alert = Alert()
    package internal(set) var translations: [Translation] = []
    package internal(set) var badge: Int?
    package internal(set) var sound: Sound?
    package internal(set) var interruptionLevel: InterruptionLevel?
    /// A number, with the digits that it came with.
    package internal(set) var relevanceScore: JSON?
    package internal(set) var filterCriteria: String?
    package internal(set) var targetContentID: String?
    package internal(set) var category: String?
    package internal(set) var threadID: String?
    package internal(set) var isMutable: Bool = false
    package internal(set) var isAvailable: Bool = false
    package internal(set) var attachmentURL: String?
    package internal(set) var link: String?
    package internal(set) var data: [JSON.Member] = []

    package var hasAlert: Bool { alert.hasTitleOrBody || !alert.subtitle.isEmpty }

    package func alert(in language: Int?) -> Alert { language.map { translations[$0].applied(to: alert) } ?? alert }

    func translated(into language: Int?) -> Content {
        var content: Content = self
        if language != nil { content.alert = alert(in: language) }
        content.translations = []
        return content
    }

    /// Drops the end of each body that is far too long for any payload, so that truncating it costs little.
    mutating func clipBodies() {
        func clipped(_ text: String) -> String { text.utf8.count > 8192 ? String(utf8: text.utf8.prefix(8192)) : text }
        alert.body.text = alert.body.text.map(clipped)
        for place in translations.indices {
            translations[place].lines[.body] = translations[place].lines[.body].map(clipped)
        }
    }

    /// Whether the user would notice it.
    package var isVisible: Bool { hasAlert || badge != nil || sound != nil }

    static func readData(_ json: JSON) throws -> [JSON.Member] {
        let members = try json.readObject()
        var seen: Set<Name> = []
        for member in members {
            guard !member.name.isSame(as: "aps"), !member.name.isSame(as: "martlet") else {
                throw InputProblem(
                    "is a key that Martlet writes itself. For a whole payload, use apns.payload.", at: member.name)
            }
            guard members.count == 1 || seen.insert(Name(stored: member.name)).inserted else {
                throw InputProblem("is given twice.", at: member.name)
            }
        }
        return members
    }

    package static func readAttachmentURL(_ json: JSON) throws -> String {
        let url = try json.readString().trimmed
        guard url.lowercased().hasPrefix("https://") || url.lowercased().hasPrefix("http://") else {
            throw InputProblem("must be a URL that the device can download, starting with https://.")
        }
        return url
    }
}

package struct Sound: Equatable, Sendable {
    package enum Field: String, Vocabulary { case name, critical, volume }

    package var name: String = "default"
    package var isCritical: Bool = false
    package var volume: JSON?

    init(reading json: JSON) throws {
        guard json.members != nil else {
            name = try json.readString()
            return
        }
        try json.readFields { (field: Field, value: JSON) in
            switch field {
            case .name: name = value == "" ? name : try value.readString()
            case .critical: isCritical = try value.readBool()
            case .volume:
                _ = try value.readNumber(in: 0...1)
                volume = value
            }
        }
        guard isCritical || volume == nil else { throw InputProblem("goes only with critical: true.", at: "volume") }
    }
}
