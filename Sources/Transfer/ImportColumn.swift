import Basics
import JSON

/// The columns of one kind of file, and what a row of them makes.
package protocol ImportColumn: CaseIterable, Hashable, Sendable {
    associatedtype Item: Sendable

    /// The column that no file is without.
    static var key: Self { get }
    /// Continues "The file …", for one that lacks it.
    static var keyComplaint: String { get }
    /// By the lower-case letters and digits of a name. Where a source has several names, the lowest rank wins.
    static var byName: [String: (column: Self, rank: Int)] { get }

    /// Whether a file that starts with this line has no header, and a key on each line.
    static func isBareKey(_ line: String) -> Bool
    /// Continues "The file …", for a column that is not known and must not just be ignored.
    static func refusal(ofColumn name: String) -> String?
    /// Nil for a row that is of no concern here.
    static func item(of record: ImportRecord<Self>) throws -> Item?

    /// A row that ends before such a column is refused, so that no opt-out is lost.
    var marksOptOuts: Bool { get }
    var holdsUsers: Bool { get }
}

extension ImportColumn {
    package static func refusal(ofColumn name: String) -> String? { nil }

    static func index(names: (Self) -> [String]) -> [String: (column: Self, rank: Int)] {
        Dictionary(allCases.flatMap { column in names(column).enumerated().map { ($1, (column, $0)) } }) { first, _ in
            first
        }
    }

    /// Case, spaces and punctuation do not count.
    static func named(_ name: some Sequence<UInt8>) -> (column: Self, rank: Int)? {
        byName[String(utf8: name.filter(\.isAlphanumeric).map(\.lowercased))]
    }

    /// Where each column is among `names`.
    static func places(among names: [[UInt8]]) -> [(column: Self, index: Int)] {
        let found = names.enumerated().compactMap { index, name in
            named(name).map { ($0.column, (index: index, rank: $0.rank)) }
        }
        return Dictionary(found) { $1.rank < $0.rank ? $1 : $0 }.map { ($0, $1.index) }.sorted { $0.index < $1.index }
    }
}

/// One row or object of an export, whoever wrote it. A cell of a CSV file is a string.
package struct ImportRecord<Column: ImportColumn> {
    private(set) var values: [Column: (name: String, value: JSON)] = [:]

    init() {}

    /// SNS keeps most fields under `Attributes`, and a Web Push subscription has an object of `keys`.
    init(_ json: JSON) throws {
        let nested: [JSON?] = [json["Attributes"], json["subscription"], (json["subscription"] ?? json)["keys"]]
        let members: [JSON.Member] = try json.readObject() + nested.flatMap { $0?.members ?? [] }
        for (column, index) in Column.places(among: members.map { Array($0.name.utf8) }) {
            set(column, named: members[index].name, to: members[index].value)
        }
    }

    mutating func set(_ column: Column, named name: String, to value: JSON) {
        if !value.isNull, value != "" { values[column] = (name, value) }
    }

    func read<Value>(_ column: Column, _ reader: (JSON) throws -> Value) throws -> Value? {
        try values[column].map { name, value in try JSON.inside(name) { try reader(value) } }
    }

    /// JSON, or JSON in a cell.
    static func nested(_ json: JSON) throws -> JSON {
        guard let text = json.string else { return json }
        do { return try JSON(parsing: Array(text.utf8)) } catch {
            throw InputProblem("must be JSON, but has \(error).")
        }
    }

    static var converted: InputProblem {
        InputProblem(
            "has been turned into a number by a spreadsheet or a script. Export it again, with the column as text.")
    }
}
