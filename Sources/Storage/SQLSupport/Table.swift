/// How records are written to a table: each column's name beside where its value comes from. Each database makes its own
/// statements from this, to write a whole set of records at once.
package struct Table<Record>: Sendable {
    package let name: String
    package let columns: [Column<Record>]

    package init(_ name: String, _ columns: [Column<Record>]) {
        self.name = name
        self.columns = columns
    }

    /// In quotes, since `user` is a keyword of PostgreSQL's.
    package var columnNames: [String] { columns.map { "\"\($0.name)\"" } }

    package func adding(_ more: [Column<Record>]) -> Table { Table(name, columns + more) }
}

package struct Column<Record>: Sendable {
    package enum Value: Sendable {
        case integer(@Sendable (Record) -> Int?)
        case text(@Sendable (Record) -> String?)
        /// Text that is already bytes.
        case utf8(@Sendable (Record) -> [UInt8]?)
        case blob(@Sendable (Record) -> [UInt8]?)
    }

    package let name: String
    package let value: Value

    package static func integer(_ name: String, _ value: @escaping @Sendable (Record) -> Int?) -> Column {
        Column(name: name, value: .integer(value))
    }

    package static func text(_ name: String, _ value: @escaping @Sendable (Record) -> String?) -> Column {
        Column(name: name, value: .text(value))
    }

    package static func utf8(_ name: String, _ value: @escaping @Sendable (Record) -> [UInt8]?) -> Column {
        Column(name: name, value: .utf8(value))
    }

    package static func blob(_ name: String, _ value: @escaping @Sendable (Record) -> [UInt8]?) -> Column {
        Column(name: name, value: .blob(value))
    }
}
