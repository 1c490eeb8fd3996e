/// Why a connection could not be made, or ended.
package struct NetworkError: Error, Equatable, CustomStringConvertible {
    package enum Kind: Sendable {
        case nameLookup, connect, proxy, certificate, tls, broken
        /// The host may be called only at a public address, and has none.
        case privateAddress
        /// A connection did not open in time.
        case timedOut
        /// An open connection brought no answer in time.
        case unanswered
    }

    package let kind: Kind
    package let description: String

    package init(_ kind: Kind, _ description: String) {
        self.kind = kind
        self.description = description
    }

    package var isTimeout: Bool { kind == .timedOut || kind == .unanswered }
}
