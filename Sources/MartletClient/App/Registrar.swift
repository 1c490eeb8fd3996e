import Foundation

/// Keeps the gateway up to date with an app's tokens and user. Make one, and tell it everything at every launch:
/// it calls the gateway only when something has changed.
///
/// A change is saved before it is sent. If the gateway cannot be reached, the method returns `.pending`, and the
/// change is sent again with back-off, and at the next call after a restart. A refusal is thrown as a `GatewayError`.
public actor Registrar {
    public enum Outcome: Sendable { case unchanged, sent, pending }

    private struct Body: Encodable {
        let installation: String
        var token: String?
        var previousToken: String?
        var kind: String?
        var activity: String?
        var userToken: String?
        var topics: [String]?
        var tags: [String: String]?
        var publicKey: Data?
        var environment: PushEnvironment?
        var settings: Permissions?
        var locale: String?
        var timeZone: String?
        var appVersion: String?
        var optedOut: Bool?
    }

    private struct PreferencesBody: Encodable {
        let installation: String
        let preferences: JSONValue?
        let quietHours: JSONValue?
        let badge: Int?
    }

    private let gateway: Gateway
    private let storage: any SecretStorage
    private let now: @Sendable () -> Date
    private let sleep: @Sendable (TimeInterval) async throws -> Void
    private var latestSync: Task<Outcome, any Error>?
    private var retry: Task<Void, Never>?
    private var failures: Int = 0

    /// - Parameter gateway: With the app's `client_key`.
    public init(gateway: Gateway, storage: any SecretStorage) {
        self.init(gateway: gateway, storage: storage, now: { Date() }, sleep: sleepSeconds)
    }

    init(
        gateway: Gateway, storage: any SecretStorage, now: @escaping @Sendable () -> Date,
        sleep: @escaping @Sendable (TimeInterval) async throws -> Void
    ) {
        self.gateway = gateway
        self.storage = storage
        self.now = now
        self.sleep = sleep
    }

    deinit { retry?.cancel() }

    /// Takes the token as iOS hands it over. One that replaces another of its kind keeps the device and its waiting
    /// pushes.
    @discardableResult
    public func register(_ token: Data, kind: TokenKind = .app, permissions: Permissions? = nil) async throws -> Outcome
    {
        try await change { state in
            state.tokens[kind] = token.hex
            state.profile.permissions = permissions ?? state.profile.permissions
        }
    }

    /// Takes the tokens of all the app's controls, and unregisters those of any that are no longer among them.
    /// Call it from `ControlPushHandler.pushTokensDidChange(controls:)`.
    @discardableResult
    public func registerControls(_ tokens: [Data]) async throws -> Outcome {
        try await change { $0.replaceControls(with: tokens.map(\.hex)) }
    }

    /// For a Live Activity that has ended, say. With `.controls`, it removes the token of every control. With no kind,
    /// it removes every token.
    @discardableResult
    public func unregister(_ kind: TokenKind? = nil) async throws -> Outcome {
        if kind == .controls { return try await registerControls([]) }
        return try await change { state in state.tokens = state.tokens.filter { kind != nil && $0.key != kind } }
    }

    @discardableResult
    public func update(_ edit: @Sendable (inout DeviceProfile) -> Void) async throws -> Outcome {
        try await change { edit(&$0.profile) }
    }

    /// - Parameter userToken: From your backend, which makes it with `UserToken.make`.
    @discardableResult
    public func signIn(userToken: String) async throws -> Outcome { try await change { $0.signIn(userToken) } }

    /// The user's topics and tags go too, and so do the pushes that were waiting for them.
    @discardableResult
    public func signOut() async throws -> Outcome { try await change { $0.signOut() } }

    /// Sends what is pending. Calling it when the app comes to the front also reports a new language or zone.
    @discardableResult
    public func synchronize() async throws -> Outcome {
        // One at a time, so that the gateway hears of changes in their order.
        let sync = Task { [previous = latestSync] in
            _ = await previous?.result
            return try await sendChanges()
        }
        latestSync = sync
        return try await sync.value
    }

    /// What the person on this device has chosen. A token must have been registered.
    ///
    /// This and the three methods below need the gateway at once. They throw when it cannot be reached, and never try
    /// again by themselves: by then another user may have signed in, or the count may have moved on.
    public func preferences() async throws -> Preferences { try await patchPerson() }

    /// Turns purposes on or off, by their names. Nil goes back to a purpose's default.
    @discardableResult
    public func setPreferences(_ choices: [String: Bool?]) async throws -> Preferences {
        try await patchPerson(preferences: .object(choices.mapValues { $0.map(JSONValue.bool) ?? .null }))
    }

    /// Nil goes back to each purpose's own.
    @discardableResult
    public func setQuietHours(_ hours: QuietHours?) async throws -> Preferences {
        try await patchPerson(quietHours: try hours.map(JSONValue.init(encoding:)) ?? .null)
    }

    /// Sets the count that `badge_increment` adds to. The number on the icon is the app's to set.
    @discardableResult
    public func setBadge(_ count: Int) async throws -> Preferences { try await patchPerson(badge: count) }

    private func patchPerson(preferences: JSONValue? = nil, quietHours: JSONValue? = nil, badge: Int? = nil)
        async throws -> Preferences
    {
        // While a sign-in or a sign-out is pending, the gateway would take this for another person's.
        guard try await synchronize() != .pending else { throw URLError(.cannotConnectToHost) }
        let body: PreferencesBody = PreferencesBody(
            installation: try storage.makeInstallation(), preferences: preferences, quietHours: quietHours, badge: badge
        )
        return try Coding.decoder.decode(
            Preferences.self, from: try await gateway.call("POST", "preferences", body: body))
    }

    private func change(_ edit: (inout RegistrationState) -> Void) async throws -> Outcome {
        try editState(edit)
        return try await synchronize()
    }

    private func sendChanges() async throws -> Outcome {
        retry?.cancel()
        var outcome = Outcome.unchanged
        while let step = try editState({ $0.forgetEndedActivities(now: now()) }).nextStep(now: now()) {
            let installation = try storage.makeInstallation()
            do { try await perform(step, as: installation) } catch let refusal as GatewayError
                where !refusal.isTemporary
            {
                try editState { $0.refused(step, with: refusal) }
                throw refusal
            } catch {
                scheduleRetry()
                return .pending
            }
            try editState { $0.succeeded(step, now: now()) }
            (outcome, failures) = (.sent, 0)
        }
        return outcome
    }

    private func perform(_ step: RegistrationState.Step, as installation: String) async throws {
        switch step {
        case .signOut: try await gateway.call("POST", "devices/sign_out", body: Body(installation: installation))
        case .unregister(let token):
            try await gateway.call("POST", "devices/unregister", body: Body(installation: installation, token: token))
        case .register(let kind, let token, let previous, let profile, let userToken):
            let body = Body(
                installation: installation, token: token, previousToken: previous, kind: kind.word,
                activity: kind.activity,
                userToken: userToken, topics: profile.topics, tags: profile.tags, publicKey: profile.publicKey,
                environment: profile.environment, settings: profile.permissions, locale: profile.locale,
                timeZone: profile.timeZone, appVersion: profile.appVersion, optedOut: profile.optedOut)
            try await gateway.call("POST", "devices", body: body)
        }
    }

    /// After about 2, 4, 8 … seconds, and then every ten minutes.
    private func scheduleRetry() {
        failures += 1
        let delay = min(600, Double(1 << min(failures, 10))) * .random(in: 0.75...1.25)
        retry = Task { [weak self, sleep] in
            guard (try? await sleep(delay)) != nil else { return }
            _ = try? await self?.synchronize()
        }
    }

    /// What one gateway has confirmed says nothing of another, so each has a state of its own.
    @discardableResult
    private func editState(_ edit: (inout RegistrationState) -> Void) throws -> RegistrationState {
        let name = "state \(gateway.url.absoluteString) \(gateway.app)"
        let old =
            try storage.data(for: name).flatMap { try? JSONDecoder().decode(RegistrationState.self, from: $0) }
            ?? RegistrationState()
        var state = old
        edit(&state)
        if state != old { try storage.set(try JSONEncoder().encode(state), for: name) }
        return state
    }
}
