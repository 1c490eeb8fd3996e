import Basics
import JSON
import Model

/// One row or object of an export, whoever wrote it. A cell of a CSV file is a string.
package struct ImportRecord<Column: ImportColumn> {
    /// The objects whose fields count as the row's own: SNS's, Django's, and those of a Web Push subscription.
    private static var groups: [String] { ["Attributes", "fields", "subscription", "keys"] }

    private(set) var values: [Column: (name: String, value: JSON)] = [:]
    /// From `tag_columns`.
    private var ownTags: [JSON.Member] = []
    let notes: ImportNotes

    init(notes: ImportNotes) { self.notes = notes }

    init(_ json: JSON, notes: ImportNotes) throws {
        self.init(notes: notes)
        // Beside `fields`, `model` is Django's name for a table. Anywhere else it is a telephone's.
        let isDjangos: Bool = json["fields"] != nil
        let members: [JSON.Member] = Self.flattened(
            try json.readObject().map { isDjangos && $0.name == "model" ? JSON.Member("django_model", $0.value) : $0 })
        let places: [(column: Column, index: Int)] = Column.places(among: members.map { Array($0.name.utf8) })
        for (column, index) in places { set(column, named: members[index].name, to: members[index].value) }
        for (index, member) in members.enumerated() {
            if let tag = notes.tag(ofColumn: member.name) {
                add(tag: tag, member.value)
            } else if !places.contains(where: { $0.index == index }) {
                if let refusal = Column.refusal(ofColumn: member.name) { throw InputProblem(refusal) }
                notes.ignore(member.name)
            }
        }
    }

    private static func flattened(_ members: [JSON.Member]) -> [JSON.Member] {
        members.flatMap { member in
            groups.contains(member.name) ? member.value.members.map(flattened) ?? [member] : [member]
        }
    }

    mutating func set(_ column: Column, named name: String, to value: JSON) {
        guard !value.isNull, value != "" else { return }
        values[column] = (name, value)
        if column.holdsUsers { notes.hasUsers = true }
    }

    /// A spreadsheet's row of totals would pass for a user, whose id may be any text.
    func unlessTotals() throws -> Self {
        guard Column.key.holdsUsers, let id = values[Column.key]?.value.string,
            ["total", "totals", "grand total"].contains(id.lowercased())
        else { return self }
        throw InputProblem("looks like a row of totals. If \(id.quoted) is a user's id, import it as JSON.")
    }

    mutating func add(tag: Name, _ value: JSON) {
        if !value.isNull, value != "" { ownTags.append(JSON.Member(tag.text, value)) }
    }

    func read<Value>(_ column: Column, _ reader: (JSON) throws -> Value) throws -> Value? {
        try values[column].map { name, value in try JSON.inside(name) { try reader(value) } }
    }

    /// The object in `column`, with the tags that have columns of their own. Nil if there is neither.
    func tags(in column: Column) throws -> JSON? {
        let shared: [JSON.Member]? = try read(column) { try DumpedValue.object($0).readObject() }
        guard shared != nil || !ownTags.isEmpty else { return nil }
        return .object((shared ?? []).filter { tag in !ownTags.contains { $0.name == tag.name } } + ownTags)
    }

    /// A locale that is no tag is kept all the same, and noted.
    func locale(in column: Column) throws -> Name? {
        let locale: Name? = try read(column, Name.init(reading:))
        if let locale, LanguageTag.named(locale.text) == nil { notes.note(.locale, about: locale.text) }
        return locale
    }

    static var converted: InputProblem {
        InputProblem(
            "has been turned into a number by a spreadsheet or a script. Export it again, with the column as text.")
    }
}
