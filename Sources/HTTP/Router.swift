/// Finds what serves a method and path. In a pattern, `{name}` stands for any one segment.
package struct Router<Destination> {
    package struct Route {
        package let method: String
        package let pattern: String
        package let destination: Destination
        /// Nil for a placeholder.
        fileprivate let segments: [String?]
    }

    package enum Match {
        /// With the placeholders' values, in order.
        case found(Destination, arguments: [String])
        case wrongMethod(allowed: [String])
        case notFound
    }

    package private(set) var routes: [Route] = []

    package init() {}

    /// Where two patterns fit a path, the one added first wins.
    package mutating func add(_ method: String, _ pattern: String, _ destination: Destination) {
        let segments = pattern.split(separator: "/").map { $0.hasPrefix("{") ? nil : String($0) }
        routes.append(Route(method: method, pattern: pattern, destination: destination, segments: segments))
    }

    /// HEAD finds the GET route; the server leaves the body out.
    package func match(_ method: String, _ path: [String]) -> Match {
        let method = method == "HEAD" ? "GET" : method
        var (allowed, pattern): ([String], String?) = ([], nil)
        for index in routes.indices where routes[index].segments.count == path.count {
            let route = routes[index]
            guard pattern == nil || route.pattern == pattern else { continue }
            guard path.indices.reversed().allSatisfy({ route.segments[$0] ?? path[$0] == path[$0] }) else { continue }
            if route.method == method {
                let arguments = path.indices.compactMap { route.segments[$0] == nil ? path[$0] : nil }
                return .found(route.destination, arguments: arguments)
            }
            pattern = route.pattern
            allowed.append(route.method)
        }
        return allowed.isEmpty ? .notFound : .wrongMethod(allowed: allowed)
    }
}
