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

    package var path: String? { if case .sqlite(let path) = self { path } else { nil } }
}
