import Basics
import JSON
import Model

/// The columns of a file of users' records, as `martlet export --users` writes it.
package enum UserColumn: ImportColumn {
    case id, tags, timeZone, locale, preferences, quietHours, badge

    package static let key: UserColumn = .id
    package static let keyComplaint: String = "has no header with a column of users. Name it id or user."
    package static let byName: [String: (column: UserColumn, rank: Int)] = index { column in
        column == .id ? ["user", "userid", "externalid", "externaluserid", "id"] : ["\(column)".lowercased()]
    }

    package static func isBareKey(_ line: String) -> Bool { false }

    package static func refusal(ofColumn name: String) -> String? {
        guard name.lowercased().hasPrefix("preference") else { return nil }
        return
            "has the column \(name.quoted). Put all choices into one column, preferences, as JSON: {\"news\": false}."
    }

    package static func item(of record: ImportRecord<UserColumn>) throws -> UserPatch? {
        guard let user = try record.read(.id, Name.init(readingUser:)) else {
            throw InputProblem("is missing.", at: "id")
        }
        var patch: PersonPatch = PersonPatch()
        try record.read(.timeZone) { try patch.read(.timeZone, $0) }
        try record.read(.locale) { try patch.read(.locale, $0) }
        try record.read(.badge) { try patch.read(.badge, $0.string.map(JSON.number) ?? $0) }
        let structured: [(UserColumn, PersonPatch.Field)] = [
            (.tags, .tags), (.preferences, .preferences), (.quietHours, .quietHours),
        ]
        for (column, field) in structured {
            try record.read(column) { try patch.read(field, try ImportRecord<UserColumn>.nested($0)) }
        }
        return UserPatch(user: user, patch: patch)
    }

    package var marksOptOuts: Bool { self == .preferences || self == .quietHours }
    package var holdsUsers: Bool { self == .id }
}
