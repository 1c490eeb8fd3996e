import Basics
import JSON

/// A JSON merge patch (RFC 7386) to a person: `null` clears a field.
package struct PersonPatch: Sendable {
    package enum Field: String, Vocabulary {
        case tags, locale, preferences, badge
        case timeZone = "time_zone"
        case quietHours = "quiet_hours"
    }

    /// The most preferences for one person. It exceeds an app's limit on purposes, since choices for removed purposes are kept.
    static let preferenceLimit: Int = 10 * PeoplePolicy.purposeLimit

    package private(set) var badge: Int?
    // The outer optional says whether the field was sent.
    private var tags: [Name: String?]??
    private var timeZone: Name??
    private var locale: Name??
    private var preferences: [Name: Bool?]??
    private var quietHours: [QuietHours.Field: Int]??
    private var keepsHerTags: Bool = false

    package init() {}

    package init(turningOff purposes: [Name]) {
        preferences = Dictionary(purposes.prefix(Self.preferenceLimit).map { ($0, false) }) { first, _ in first }
    }

    /// Adds only the tags that she lacks.
    package init(adding tags: [Name: String?]) {
        self.tags = tags
        keepsHerTags = true
    }

    package init(reading json: JSON) throws {
        try json.readFields(keepingNulls: true) { (field: Field, value: JSON) in try read(field, value) }
    }

    package mutating func read(_ field: Field, _ value: JSON) throws {
        func read<Value>(_ reader: (JSON) throws -> Value) throws -> Value?? {
            .some(value.isNull ? nil : try reader(value))
        }
        switch field {
        case .tags: tags = try read(Interests.readTags)
        case .locale: locale = try read(Name.init(reading:))
        case .timeZone: timeZone = try read { try Name(TimeZone.read($0).name) }
        case .preferences: preferences = try read(Self.readPreferences)
        case .quietHours: quietHours = try read(Self.readQuietHours)
        case .badge: badge = value.isNull ? 0 : try value.readInteger(in: 0...PersonRecord.largestBadge)
        }
    }

    /// The patch's estimated cost, in rows written.
    package var weight: Int { 1 + (tags.flatMap(\.self)?.count ?? 0) / 8 }

    /// Whether it sets or clears the choice for that purpose.
    package func touches(_ purpose: Name) -> Bool {
        guard let preferences else { return false }
        return preferences.map { $0.keys.contains(purpose) } ?? true
    }

    /// Only its opt-outs from purposes on which she has made no choice. Nil when there are none.
    package func optOuts(notChosenBy person: Person) -> PersonPatch? {
        let choices: [Name: Bool?] = (preferences.flatMap(\.self) ?? [:]).filter {
            $0.value == false && person.preferences[$0.key] == nil
        }
        var patch: PersonPatch = PersonPatch()
        patch.preferences = choices
        return choices.isEmpty ? nil : patch
    }

    /// Only its opt-outs from purposes that can be turned off. Nil when there are none.
    package func optOuts(allowedBy policy: PeoplePolicy) -> PersonPatch? {
        let purposes: [Name] = (preferences.flatMap(\.self) ?? [:]).compactMap { purpose, choice in
            choice == false && (try? policy.require(purpose))?.isRequired == false ? purpose : nil
        }
        return purposes.isEmpty ? nil : PersonPatch(turningOff: purposes)
    }

    /// A copy of the patch that does not turn on or clear any purpose that she has turned off. Nil if the patch already does neither.
    package func keepingRefusals(of person: Person) -> PersonPatch? {
        let lifted: Set<Name> = person.refusals.filter { touches($0) && preferences??[$0] != false }
        guard !lifted.isEmpty else { return nil }
        var patch: PersonPatch = self
        patch.preferences = (preferences.flatMap(\.self) ?? [:]).filter { !lifted.contains($0.key) }
        return patch
    }

    package func applied(to current: Person, under policy: PeoplePolicy) throws -> Person {
        var person: Person = current
        if let locale { person.locale = locale }
        if let timeZone { person.timeZone = timeZone }
        if let tags {
            let changes: [Name: String?]? = keepsHerTags ? tags?.filter { current.tags[$0.key] == nil } : tags
            person.tags = try Self.merge(changes, into: current.tags, "tags", limit: Interests.tagLimit)
        }
        if let preferences {
            try JSON.inside("preferences") { try Self.check(preferences ?? [:], after: current, under: policy) }
            person.preferences = try Self.merge(
                preferences, into: current.preferences, "preferences", limit: Self.preferenceLimit)
        }
        if let quietHours {
            person.quietHours = try quietHours.map { ends in
                guard let from = ends[.from] ?? current.quietHours?.from, let to = ends[.to] ?? current.quietHours?.to
                else { throw InputProblem("needs both from and to.", at: "quiet_hours") }
                return QuietHours(from: from, to: to)
            }
        }
        return person
    }

    private static func merge<Value>(_ changes: [Name: Value?]?, into old: [Name: Value], _ field: String, limit: Int)
        throws -> [Name: Value]
    {
        var merged: [Name: Value] = changes == nil ? [:] : old
        for (name, value) in changes ?? [:] { merged[name] = value }
        guard merged.count <= limit else {
            throw InputProblem("would give the person \(merged.count); the limit is \(limit).", at: field)
        }
        return merged
    }

    /// A choice that she has on record may be repeated or cleared, whatever has since become of its purpose.
    private static func check(_ choices: [Name: Bool?], after current: Person, under policy: PeoplePolicy) throws {
        for (name, choice) in choices.sorted(by: { $0.key < $1.key }) {
            if let recorded = current.preferences[name], choice ?? recorded == recorded { continue }
            try JSON.inside(name.text) {
                guard try !policy.require(name).isRequired || choice != false else {
                    throw InputProblem("is a required purpose, which cannot be turned off.")
                }
            }
        }
    }

    private static func readPreferences(_ json: JSON) throws -> [Name: Bool?] {
        let members: [JSON.Member] = try json.readObject()
        guard members.count <= preferenceLimit else {
            throw InputProblem("has \(members.count) entries; the limit is \(preferenceLimit).")
        }
        var choices: [Name: Bool?] = [:]
        for member in members {
            try JSON.inside(member.name) {
                let choice: Bool? = member.value.isNull ? nil : try member.value.readBool()
                guard choices.updateValue(choice, forKey: try Name(member.name)) == nil else {
                    throw InputProblem("is given twice.")
                }
            }
        }
        return choices
    }

    private static func readQuietHours(_ json: JSON) throws -> [QuietHours.Field: Int] {
        var ends: [QuietHours.Field: Int] = [:]
        try json.readFields(keepingNulls: true) { (end: QuietHours.Field, value: JSON) in
            guard let minutes = value.string.flatMap(QuietHours.minutes(in:)) else {
                throw InputProblem("must be \(QuietHours.timeForm).")
            }
            ends[end] = minutes
        }
        return ends
    }
}

/// A patch that names its user, as in a batch or an import.
package struct UserPatch: Sendable {
    package let user: Name
    package let patch: PersonPatch

    package init(user: Name, patch: PersonPatch) {
        self.user = user
        self.patch = patch
    }

    package init(reading json: JSON) throws {
        let members: [JSON.Member] = try json.readObject()
        let ids: [JSON.Member] = members.filter { $0.name == "id" }
        guard ids.count == 1 else { throw InputProblem(ids.isEmpty ? "is required." : "is given twice.", at: "id") }
        user = try JSON.inside("id") { try Name(readingUser: ids[0].value) }
        patch = try PersonPatch(reading: .object(members.filter { $0.name != "id" }))
    }
}

/// An app's patch to the person behind its own installation.
package struct PreferencesRequest: Sendable {
    package enum Field: String, Vocabulary {
        case installation, preferences, badge
        case quietHours = "quiet_hours"
    }

    package let installation: Installation
    package let patch: PersonPatch

    package init(installation: Installation, patch: PersonPatch) {
        self.installation = installation
        self.patch = patch
    }

    package init(reading json: JSON) throws {
        var installation: Installation?
        var patch: PersonPatch = PersonPatch()
        try json.readFields(keepingNulls: true) { (field: Field, value: JSON) in
            switch field {
            case .installation: installation = try Installation(reading: value)
            case .preferences: try patch.read(.preferences, value)
            case .quietHours: try patch.read(.quietHours, value)
            case .badge: try patch.read(.badge, value)
            }
        }
        guard let installation else { throw InputProblem("is required.", at: "installation") }
        self.installation = installation
        self.patch = patch
    }
}
