import Cryptography
import JSON
import Model

package enum Scope: String, Vocabulary { case send, devices, read, metrics, admin }

/// A backend's or an operator's key. Only its digest is kept.
package final class APIKey: Sendable {
    package let name: String
    package let digest: Digest
    package let scopes: [Scope]
    /// Nil for all.
    package let apps: Set<String>?

    package init(name: String, digest: Digest, scopes: [Scope], apps: Set<String>? = nil) {
        self.name = name
        self.digest = digest
        self.scopes = scopes
        self.apps = apps
    }

    func has(_ scope: Scope) -> Bool { scopes.contains(scope) || scopes.contains(.admin) }
    func reaches(_ app: String) -> Bool { apps?.contains(app) ?? true }
}

/// Who made a request.
enum Caller {
    case anyone
    case backend(APIKey)
    /// Whoever has the client key of one of these apps, which is everybody who has downloaded it.
    case client(apps: [String])
}

/// Who may use a route.
struct Permission: Sendable {
    /// Any one will do. With none, and no clients, no key is needed.
    let scopes: [Scope]
    var includesClients: Bool = false

    var needsKey: Bool { !scopes.isEmpty || includesClients }
}
