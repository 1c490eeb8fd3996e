import Basics
import Model

/// What the engine must know of an app's settings.
package struct AppProfile: Sendable {
    package let name: String
    /// For each provider that the app has, those in use. The first is for devices that name none of them.
    private let environments: [(provider: ProviderKind, inUse: [Environment])]
    package let maxQueued: Int
    /// The webhooks that want each kind of event, by a name that lasts.
    package var hooks: [Event.Kind: [String]] = [:]
    package var policy: PeoplePolicy = .standard
    /// For how long a device may go without registering. Nil for ever.
    package var retireAfter: TimeSpan?

    package init(name: String, environments: [ProviderKind: [Environment]], maxQueued: Int) {
        self.name = name
        self.environments = environments.map { ($0, $1) }
        self.maxQueued = maxQueued
    }

    func has(_ provider: ProviderKind) -> Bool { environments.contains { $0.provider == provider } }

    /// Where a push goes first. Nil when the app lacks the provider.
    func environment(for provider: ProviderKind, preferring guess: Environment?) -> Environment? {
        guard let inUse = environments.first(where: { $0.provider == provider })?.inUse else { return nil }
        return inUse.first { $0 == guess } ?? inUse.first
    }
}

/// The apps as of one configuration.
final class AppDirectory: Sendable {
    /// It has those that have left the settings too, whose work must still end.
    let ids: [String: AppID]
    /// Only those that are in the settings.
    let profiles: [AppID: AppProfile]
    let hasHooks: Bool

    init(ids: [String: AppID] = [:], profiles: [AppID: AppProfile] = [:]) {
        self.ids = ids
        self.profiles = profiles
        hasHooks = profiles.values.contains { !$0.hooks.isEmpty }
    }

    func policy(of app: AppID) -> PeoplePolicy { profiles[app]?.policy ?? .standard }

    /// Whether a message has a purpose that is opt-in, or was so before it left the settings.
    func isOptIn(_ message: Message, app: AppID, wasOptIn: Bool = false) -> Bool {
        message.purpose.map { policy(of: app).purpose(named: $0, wasOptIn: wasOptIn).isOptIn } ?? false
    }
}
