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

/// One queue of a route. Each is claimed on its own, which is how a login code overtakes a campaign.
package struct Lane: Hashable, Sendable {
    /// In the order in which they get a free stream. A second try is a push that the other environment refused.
    package enum Kind: CaseIterable, Sendable {
        case smallSecondTry, small, bulkSecondTry, bulk

        package var isSecondTry: Bool { self == .smallSecondTry || self == .bulkSecondTry }
        package var isBulk: Bool { self == .bulk || self == .bulkSecondTry }
        package var secondTry: Kind { isBulk ? .bulkSecondTry : .smallSecondTry }
        package var firstTry: Kind { isBulk ? .bulk : .small }
    }

    /// A notification with more recipients than this goes in the bulk lane.
    package static let smallLimit: Int = 100

    package let route: Route
    package let kind: Kind

    package init(_ route: Route, _ kind: Kind) {
        self.route = route
        self.kind = kind
    }
}
