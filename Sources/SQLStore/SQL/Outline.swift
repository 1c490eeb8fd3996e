import Basics

/// What a driver must know of one of our statements to gather inserts, and to send them before they are missed.
struct Outline {
    /// An `INSERT INTO … VALUES (?, …)` with nothing but parameters, so that many rows can go in one statement.
    struct PlainInsert {
        /// From `INTO` up to `VALUES`.
        let target: Substring
        let width: Int
    }

    /// Those that it names.
    let tables: Set<Substring>
    let plainInsert: PlainInsert?

    init(_ sql: String) {
        let words = sql.utf8.split { !$0.isAlphanumeric && $0 != .ascii("_") }.map(Substring.init)
        tables = Set(
            zip(words, words.dropFirst()).filter { ["FROM", "JOIN", "INTO", "UPDATE"].contains($0.0) }.map(\.1))
        guard sql.hasPrefix("INSERT INTO "), words.last == "VALUES", let values = sql.firstRange(of: "VALUES") else {
            plainInsert = nil
            return
        }
        plainInsert = PlainInsert(
            target: sql[..<values.lowerBound].dropFirst("INSERT ".count), width: sql.count { $0 == "?" })
    }
}
