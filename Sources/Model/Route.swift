import JSON

package enum ProviderKind: String, Vocabulary {
    case apns, fcm

    /// Whether it knows a push by our `PushReference`, and not by an id of its own making.
    package var takesReferences: Bool { self == .apns }
}

package enum Environment: String, Vocabulary {
    case production, sandbox

    package var other: Environment { self == .production ? .sandbox : .production }
}

/// One way out: the pushes that share credentials, connections and health.
package struct Route: Hashable, Sendable {
    package let app: String
    package let provider: ProviderKind
    package let environment: Environment

    package init(app: String, provider: ProviderKind, environment: Environment) {
        self.app = app
        self.provider = provider
        self.environment = environment
    }

    package func `in`(_ environment: Environment) -> Route {
        Route(app: app, provider: provider, environment: environment)
    }
}

/// One class of a route's waiting pushes. Each is claimed on its own, which is how a login code overtakes a campaign.
package struct Lane: Hashable, Sendable {
    /// In the order in which they get a free stream, but for `bulk` and `deferred`, which take turns.
    package enum Kind: CaseIterable, Sendable {
        /// A second try is a push whose token the other environment did not know.
        case smallSecondTry, small, bulkSecondTry, bulk
        /// Pushes that were put off on purpose, until a device's local time or their turn under a `rate`.
        case deferred

        package var isSecondTry: Bool { self == .smallSecondTry || self == .bulkSecondTry }
        package var isBulk: Bool { self != .small && self != .smallSecondTry }
        package var secondTry: Kind { isBulk ? .bulkSecondTry : .smallSecondTry }
        package var firstTry: Kind { isBulk ? .bulk : .small }
    }

    /// A request with more recipients than this goes in the bulk lane.
    package static let smallLimit: Int = 100

    package let route: Route
    package let kind: Kind

    package init(_ route: Route, _ kind: Kind) {
        self.route = route
        self.kind = kind
    }
}

/// The pushes of one large request. Within a lane, flows take turns, and each leaves in the order in which it fell due.
package struct Flow: Hashable, Comparable, Sendable {
    /// All small requests share one, so that they leave in the order in which they came.
    package static var shared: Flow { Flow(number: 0) }

    package let number: Int

    package init(number: Int) { self.number = number }

    package static func < (left: Flow, right: Flow) -> Bool { left.number < right.number }
}
