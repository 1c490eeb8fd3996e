/// Where a store keeps its data.
package enum StoreLocation: Equatable, Sendable {
    case sqlite(path: String)
    /// The URL may hold a password, so it is never shown.
    case postgres(url: String)

    package init(_ text: String) {
        self =
            text.hasPrefix("postgres://") || text.hasPrefix("postgresql://")
            ? .postgres(url: text) : .sqlite(path: text)
    }

    /// False for what is likelier to be a connection string, the name of an engine, or something for a shell to expand.
    package static func isPlainPath(_ text: String) -> Bool {
        guard !text.contains("://"), !text.lowercased().contains("password=") else { return false }
        if ["/", "./", "../"].contains(where: text.hasPrefix) { return true }
        return !text.hasPrefix("~") && !text.contains(where: "=:@;?$%{<\"'`".contains)
            && !["postgres", "postgresql", "pg", "mysql", "sqlite", "sqlite3"].contains(text.lowercased())
    }

    package var path: String? { if case .sqlite(let path) = self { path } else { nil } }
}
