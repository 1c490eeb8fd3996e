import Access

/// Who made a request.
enum Caller {
    case anyone
    case backend(APIKey)
    /// Whoever has the client key of one of these apps, which is everybody who has downloaded it.
    case client(apps: [String])

    var key: APIKey? { if case .backend(let key) = self { key } else { nil } }
}

/// Who may use a route.
struct Permission: Sendable {
    /// Any one will do. With none, and no clients, no key is needed.
    let scopes: [Scope]
    var includesClients: Bool = false

    var needsKey: Bool { !scopes.isEmpty || includesClients }
}
