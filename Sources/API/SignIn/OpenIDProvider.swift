import Access
import Basics
import Cryptography
import EventLoop
import HTTP
import JSON

/// The gateway's side of OpenID Connect's code flow (Core 1.0, section 3.1), with discovery and PKCE.
@Loop
final class OpenIDProvider {
    private let settings: OIDCSettings
    private let client: ProviderClient
    private let metadata: Published<JSON>
    private let keys: Published<KeySet>
    private let clock: any Clock
    private let logger: Logger
    private var callback: String { settings.url + "/login/callback" }

    /// The provider is not contacted until somebody signs in.
    init(_ settings: OIDCSettings, clock: any Clock, logger: Logger) {
        self.settings = settings
        self.clock = clock
        self.logger = logger
        client = ProviderClient(caFile: settings.caFile)
        metadata = Published(clock: clock, logger: logger) { [client] in
            let base: String = settings.issuer.hasSuffix("/") ? settings.issuer : settings.issuer + "/"
            let json: JSON = try await client.object(
                "discovery document", at: base + ".well-known/openid-configuration")
            guard let issuer = json["issuer"]?.string, issuer.isSame(as: settings.issuer) else {
                throw ProviderFailure(
                    description: "it calls itself \(json["issuer"]?.text.prefix(200) ?? "nothing"), unlike oidc.issuer")
            }
            return json
        }
        keys = Published(clock: clock, logger: logger) { [client, metadata] in
            try await client.keys(at: try await metadata.get()["jwks_uri"]?.string ?? "")
        }
    }

    /// The provider's authorization URL, to which the browser is redirected.
    func address(for attempt: SignInAttempt) async throws -> String {
        guard let endpoint = try await metadata.get()["authorization_endpoint"]?.string,
            WebAddress(endpoint)?.isPrivate == true
        else { throw ProviderFailure(description: "its authorization endpoint has no https address") }
        let query: [(String, String)] = [
            ("response_type", "code"), ("client_id", settings.clientID), ("redirect_uri", callback),
            ("scope", settings.scope), ("state", attempt.state), ("nonce", attempt.nonce),
            ("code_challenge", Base64.encodeURL(Digest(of: attempt.verifier).bytes)), ("code_challenge_method", "S256"),
        ]
        return endpoint + (endpoint.contains("?") ? "&" : "?") + formEncoded(query)
    }

    /// Whether the `iss` that the browser has brought back is ours. It must be there if the provider has promised it (RFC 9207).
    func accepts(issuer: String?) async throws -> Bool {
        if let issuer { return issuer.isSame(as: settings.issuer) }
        return try await metadata.get()["authorization_response_iss_parameter_supported"] != .bool(true)
    }

    /// Redeems the code that the browser has brought back. Throws a `TokenRefusal` if the ID token fails a check.
    func claims(for code: String, of attempt: SignInAttempt) async throws -> Claims {
        let tokens: JSON = try await redeem(code, of: attempt)
        let token = try SignedToken(tokens["id_token"]?.string ?? "")
        if keys.value?.verifies(token) != true, try await !keys.refreshed().verifies(token) {
            throw TokenRefusal("is not signed with one of the provider's keys.")
        }
        try token.check(issuer: settings.issuer, audience: settings.clientID, now: clock.now)
        guard token.claims["nonce"] == .string(attempt.nonce) else {
            throw TokenRefusal("has another sign-in's nonce.")
        }
        // Core, section 3.1.3.7: a token that is for others too must say that it was issued to this client.
        let isOursAlone: Bool = token.claims["aud"]?.elements?.count ?? 1 == 1
        guard token.claims["azp"]?.string.map({ $0 == settings.clientID }) ?? isOursAlone else {
            throw TokenRefusal("may have been issued to another client, by its azp and aud.")
        }
        guard token.claims["sub"]?.string?.isEmpty == false else { throw TokenRefusal("has no sub.") }
        return Claims(token: token.claims, userInfo: try await userInfo(with: tokens, completing: token))
    }

    private func redeem(_ code: String, of attempt: SignInAttempt) async throws -> JSON {
        let metadata: JSON = try await metadata.get()
        var form: [(String, String)] = [
            ("grant_type", "authorization_code"), ("code", code), ("redirect_uri", callback),
            ("code_verifier", attempt.verifier),
        ]
        var authorization: String?
        if metadata["token_endpoint_auth_methods_supported"]?.elements?.contains("client_secret_basic") == false {
            form += [("client_id", settings.clientID), ("client_secret", settings.clientSecret)]
        } else {
            // RFC 6749, section 2.3.1: both halves are encoded as in a form.
            let login: String = percentEncoded(settings.clientID) + ":" + percentEncoded(settings.clientSecret)
            authorization = "Basic " + Base64.encode(Array(login.utf8))
        }
        return try await client.object(
            "token endpoint", at: metadata["token_endpoint"]?.string ?? "", authorization: authorization, form: form)
    }

    /// Fetches the UserInfo claims. If that fails, the sign-in goes on only when the ID token alone settles the role. The first
    /// matching role wins, so a missing claim could give the person the wrong one.
    private func userInfo(with tokens: JSON, completing token: SignedToken) async throws -> JSON? {
        guard let endpoint = try await metadata.get()["userinfo_endpoint"]?.string else { return nil }
        do throws(ProviderFailure) {
            guard let access = tokens["access_token"]?.string, access.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F }) else {
                throw ProviderFailure(description: "it gave no access token that its UserInfo endpoint could take")
            }
            let info: JSON = try await client.object(
                "UserInfo endpoint", at: endpoint, authorization: "Bearer " + access)
            guard info["sub"] == token.claims["sub"] else {
                throw ProviderFailure(description: "its UserInfo is about another sub than its ID token")
            }
            return info
        } catch {
            let known = Claims(token: token.claims)
            guard let role = known.role(among: settings.roles),
                settings.roles.prefix(while: { $0 != role }).allSatisfy({ known[$0.claim] != nil })
            else { throw ProviderFailure(description: error.description) }
            logger.warning("a sign-in goes on with the ID token alone", ["cause": "\(error)"])
            return nil
        }
    }
}
