/// An HTTP header. It is here because `Model` speaks of them too, and does not depend on `HTTP`.
package struct Header: Equatable, Sendable {
    /// In lower case.
    package let name: String
    package let value: String

    package init(_ name: String, _ value: String) {
        self.name = name
        self.value = value
    }
}
