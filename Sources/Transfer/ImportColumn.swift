import Basics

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
    /// Throws a `SkipCause` for a row that is of no concern here.
    static func item(of record: ImportRecord<Self>) throws -> Item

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
