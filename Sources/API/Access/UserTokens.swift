import Access
import Basics
import Engine
import EventLoop
import JSON
import Model

/// Verifies a `user_token` and tells whose it is, using the backend's secret or the identity provider's keys. The reader holds its own
/// copy of the keys, so it can be used off the loop.
struct UserTokenReader: Sendable {
    fileprivate struct UnknownKey: Error {}

    let policy: ClientPolicy?
    let now: Timestamp
    fileprivate var keys = KeySet()
    fileprivate var areKeysFresh: Bool = true

    init(policy: ClientPolicy?, now: Timestamp) {
        self.policy = policy
        self.now = now
    }

    func user(in json: JSON) throws -> Name {
        let text: String = try json.readString().trimmed
        do {
            guard let provider = policy?.userTokens, SignedToken.object(text.prefix { $0 != "." })?["alg"] != "HS256"
            else { return try UserToken.user(in: text, secret: policy?.userTokenSecret, now: now) }
            return try user(in: try SignedToken(text), from: provider)
        } catch let refusal as TokenRefusal {
            throw Problem(403, "invalid_user_token", "The user_token \(refusal.complaint)", pointer: "/user_token")
        }
    }

    /// The signature comes last, so that a token which is bad anyway neither asks for keys nor waits for them.
    private func user(in token: SignedToken, from provider: UserTokenSettings) throws -> Name {
        try token.check(issuer: provider.issuer, audience: provider.audience, now: now)
        guard let user = try? Name(readingUser: Claims(token: token.claims)[provider.claim] ?? .null) else {
            throw TokenRefusal(
                "needs the user's id as \(provider.claim)" + (provider.claim == "email" ? ", verified." : "."))
        }
        if keys.verifies(token) { return user }
        guard areKeysFresh else { throw UnknownKey() }
        throw TokenRefusal("is not signed with one of the provider's keys.")
    }
}

/// The keys of one app's identity provider.
@Loop
struct UserTokenKeys {
    let settings: UserTokenSettings
    fileprivate let published: Published<KeySet>

    init(_ settings: UserTokenSettings, clock: any Clock, logger: Logger) {
        self.settings = settings
        let client = ProviderClient(caFile: settings.caFile)
        // A token that no known key has signed causes a fetch, and anyone can make one. The pause keeps such tokens from flooding the provider.
        published = Published(pause: .seconds(10), clock: clock, logger: logger) {
            try await client.keys(at: settings.keysURL)
        }
    }
}

extension Gateway {
    /// Runs `serve` with a token reader. If no known key has signed a token, the keys are fetched and `serve` runs again, so `serve` must
    /// change nothing until it has read its tokens.
    func withUserTokens<Value>(of app: App, for call: Call, _ serve: (UserTokenReader) async throws -> Value)
        async throws -> Value
    {
        var reader = UserTokenReader(policy: gatekeeper.settings.clients[app.name], now: call.now)
        guard let keys = userTokenKeys[app.name]?.published else { return try await serve(reader) }
        (reader.keys, reader.areKeysFresh) = (keys.value ?? KeySet(), false)
        do { return try await serve(reader) } catch is UserTokenReader.UnknownKey {
            do { (reader.keys, reader.areKeysFresh) = (try await keys.refreshed(), true) } catch {
                throw Problem(
                    503, "provider_failed",
                    "The user_token cannot be checked, since its provider's keys cannot be fetched. Try again.")
            }
            return try await serve(reader)
        }
    }
}
