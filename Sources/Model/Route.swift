import Cryptography
import JSON

package enum ProviderKind: String, Vocabulary {
    case apns, fcm, webpush

    /// Whether it knows a push by our `PushReference`, and not by an id of its own making.
    package var takesReferences: Bool { self == .apns }
    /// Whether each push is encrypted to its device's own keys, so that a token alone reaches nobody.
    package var needsKeys: Bool { self == .webpush }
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

    fileprivate static let ownBits: Int = 16
    /// Notifications' ids stay below it, and the flows of batches start at twice as much.
    private static let pausedBit: Int = 1 << 61

    package let number: Int

    package init(number: Int) { self.number = number }

    /// Where the pushes of a paused notification wait, out of the way of all others.
    package init(pausing id: NotificationID) { number = id.number | Self.pausedBit }

    package var pausedNotification: NotificationID? {
        number / Self.pausedBit == 1 ? NotificationID(number: number - Self.pausedBit) : nil
    }

    /// Set for a flow of pushes that were parked because their destination had no room.
    package var destination: Destination? { number < 0 ? Destination(digest: ~number >> Self.ownBits) : nil }

    /// Where this flow's pushes for one destination wait, out of the way of all others. Its number is the complement of
    /// the destination's digest and the low bits of this one's, which is enough for requests to take turns.
    package func parked(for destination: Destination) -> Flow {
        let own: Int = (number < 0 ? ~number : number) & (1 << Self.ownBits - 1)
        return Flow(number: ~(destination.digest << Self.ownBits | own))
    }

    package static func < (left: Flow, right: Flow) -> Bool { left.number < right.number }
}

/// One of a route's many servers, known by a digest of its name.
package struct Destination: Hashable, Sendable {
    fileprivate let digest: Int

    fileprivate init(digest: Int) { self.digest = digest }
    package init(name: String) { digest = Digest(of: name).number >> Flow.ownBits }
}
