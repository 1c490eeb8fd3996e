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
    /// Reads the record at a place. A closure that was handed the record itself would get a copy for every column.
    package typealias Getter<Field> = @Sendable (Span<Record>, Int) -> Field?

    package enum Value: Sendable {
        case integer(Getter<Int>)
        case text(Getter<String>)
        /// Text that is already bytes.
        case utf8(Getter<[UInt8]>)
        case blob(Getter<[UInt8]>)
    }

    package let name: String
    package let value: Value

    @inline(__always)
    package static func integer(_ name: String, _ value: @escaping @Sendable (Record) -> Int?) -> Column {
        Column(name: name, value: .integer { value($0[$1]) })
    }

    @inline(__always)
    package static func text(_ name: String, _ value: @escaping @Sendable (Record) -> String?) -> Column {
        Column(name: name, value: .text { value($0[$1]) })
    }

    @inline(__always)
    package static func utf8(_ name: String, _ value: @escaping @Sendable (Record) -> [UInt8]?) -> Column {
        Column(name: name, value: .utf8 { value($0[$1]) })
    }

    @inline(__always)
    package static func blob(_ name: String, _ value: @escaping @Sendable (Record) -> [UInt8]?) -> Column {
        Column(name: name, value: .blob { value($0[$1]) })
    }
}
