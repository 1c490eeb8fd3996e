import Basics
import JSON
import Model

/// The columns of a file of users' records, as `martlet export --users` writes it.
package enum UserColumn: ImportColumn {
    case id, tags, timeZone, locale, preferences, quietHours, badge

    package static let key: UserColumn = .id
    package static let keyComplaint: String = "has no header with a column of users. Name it id or user."
    package static let byName: [String: (column: UserColumn, rank: Int)] = index { column in
        switch column {
        case .id: ["user", "userid", "externalid", "externaluserid", "id"]
        case .locale: ["locale", "language"]
        case .timeZone: ["timezoneid", "timezone"]
        default: ["\(column)".lowercased()]
        }
    }

    package static func isBareKey(_ line: String) -> Bool { false }

    package static func refusal(ofColumn name: String) -> String? {
        guard name.lowercased().hasPrefix("preference") else { return nil }
        return
            "has the column \(name.quoted). Put all choices into one column, preferences, as JSON: {\"news\": false}."
    }

    package static func item(of record: ImportRecord<UserColumn>) throws -> UserPatch {
        guard case let user?? = try record.read(.id, DumpedValue.user) else {
            throw InputProblem("is missing.", at: "id")
        }
        var patch: PersonPatch = PersonPatch()
        try record.read(.timeZone) { try patch.read(.timeZone, .string(try DumpedValue.zone($0).text)) }
        if let locale = try record.locale(in: .locale) { try patch.read(.locale, .string(locale.text)) }
        try record.read(.badge) { try patch.read(.badge, $0.string.map(JSON.number) ?? $0) }
        if let tags = try record.tags(in: .tags) { try JSON.inside("tags") { try patch.read(.tags, tags) } }
        try record.read(.preferences) { try patch.read(.preferences, try DumpedValue.object($0)) }
        try record.read(.quietHours) { try patch.read(.quietHours, try DumpedValue.object($0)) }
        return UserPatch(user: user, patch: patch)
    }

    package static func optOuts(in record: ImportRecord<UserColumn>, besides item: UserPatch?) -> [UserPatch] {
        guard item == nil, let user = try? record.read(.id, DumpedValue.user) ?? nil,
            let choices = (try? record.read(.preferences, DumpedValue.object))?.members
        else { return [] }
        let purposes: [Name] = choices.filter { (try? DumpedValue.flag($0.value)) == false }.compactMap {
            try? Name($0.name)
        }
        return purposes.isEmpty ? [] : [UserPatch(user: user, patch: PersonPatch(turningOff: purposes))]
    }

    package var marksOptOuts: Bool { self == .preferences || self == .quietHours }
    package var holdsUsers: Bool { self == .id }
}
