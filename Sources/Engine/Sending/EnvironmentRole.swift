import Model

/// The part that one environment plays among those that an app uses. A token does not say which it is from, and a new
/// APNs key works in only one, so these rules decide where a push goes when either turns out wrong.
struct EnvironmentRole: Equatable {
    let environment: Environment
    /// Whether the app uses the provider's other environment too.
    let hasOther: Bool
    /// Whether pushes go here when nothing is known of their token.
    let isFirst: Bool

    init(of environment: Environment, among inUse: [Environment]) {
        self.environment = environment
        hasOther = inUse.contains(environment.other)
        isFirst = inUse.first == environment
    }

    /// Whether a push that the other environment refused waits for this one to work. A sandbox that is only there in
    /// case is not waited for: with a production key it never works, and every dead token would wait a day for it.
    var isAwaited: Bool { isFirst || environment == .production }

    /// Whether pushes go over to the other environment while the credential is for that one. Those that it refuses
    /// come back as second tries, and wait.
    var passesOn: Bool { isFirst && hasOther }
}
