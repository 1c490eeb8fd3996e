import Access
import Basics
import Engine
import EventLoop
import HTTP

/// Turns the staff's sign-ins into sessions, and finds the session of a cookie. It is replaced when the `oidc` settings change.
@Loop
final class SignIn {
    /// Why a sign-in has failed, as the console is told.
    enum Failure: String {
        case expired, denied, invalid, unavailable
        case noRole = "no_role"
    }

    private struct Refusal: Error {
        let failure: Failure
        let cause: String
    }

    /// The header that guards calls with a cookie against cross-site forgery. A form cannot send it, and no CORS preflight allows
    /// another site's script to.
    nonisolated static let consoleHeader: String = "x-martlet-console"
    private static let concurrentLimit: Int = 100

    let settings: OIDCSettings
    let cookies: SignInCookies
    /// The names of the API keys. A person with such a name would pass for the key in the logs, and see what the key has sent.
    var takenNames: Set<String> = []
    private let provider: OpenIDProvider
    private let engine: Engine
    private let clock: any Clock
    private let logger: Logger
    private var finishing: Int = 0

    init(_ settings: OIDCSettings, engine: Engine, clock: any Clock, logger: Logger) {
        self.settings = settings
        self.engine = engine
        self.clock = clock
        self.logger = logger
        cookies = SignInCookies(settings, salt: engine.salt)
        provider = OpenIDProvider(settings, clock: clock, logger: logger)
    }

    func begin() async -> Response {
        let (attempt, cookie): (SignInAttempt, Header) = cookies.newAttempt(now: clock.now)
        do { return Self.redirect(to: try await provider.address(for: attempt), [cookie]) } catch {
            return console(after: error, [])
        }
    }

    func finish(_ request: Request) async -> Response {
        let query: [Target.Parameter] = Target(request.target)?.query ?? []
        func parameter(_ name: String) -> String? { query.first { $0.name == name }?.value }
        let attempt: SignInAttempt? = cookies.attempt(withState: parameter("state") ?? "", in: request, now: clock.now)
        let spent: [Header] = attempt.map { [cookies.end(of: $0)] } ?? []
        do {
            // Some providers leave the state out of a refusal, which grants nothing anyway.
            if let error = parameter("error") {
                throw Refusal(failure: .denied, cause: "the provider said \(error.prefix(60))")
            }
            guard let attempt, let code = parameter("code") else {
                let cause: String =
                    "its browser has no cookie for it: it took too long, or began at another address than oidc.url"
                throw Refusal(failure: .expired, cause: cause)
            }
            guard try await provider.accepts(issuer: parameter("iss")) else {
                throw Refusal(failure: .invalid, cause: "the answer's iss is missing, or another issuer's")
            }
            let session: Header = try await startSession(with: code, of: attempt)
            return Self.redirect(to: settings.url + "/console", spent + [session])
        } catch {
            return console(after: error, spent)
        }
    }

    /// The session with this digest. Nil if it has ended, if no role fits the person any more, or if an API key now has her name.
    func session(digest: [UInt8]) async throws -> Session? {
        guard let record = try await engine.session(digest: digest) else { return nil }
        let claims = Claims(stored: record.claims)
        let end: Timestamp = min(record.endsAt, record.startedAt + settings.session)
        guard clock.now < end, let name = claims.name, !takenNames.contains(name),
            let role = claims.role(among: settings.roles)
        else { return nil }
        return Session(name: name, role: role, endsAt: end)
    }

    private func startSession(with code: String, of attempt: SignInAttempt) async throws -> Header {
        guard finishing < Self.concurrentLimit else {
            throw Refusal(failure: .unavailable, cause: "too many are under way")
        }
        finishing += 1
        defer { finishing -= 1 }
        let claims: Claims = try await provider.claims(for: code, of: attempt)
        guard let name = claims.name, !takenNames.contains(name) else {
            throw TokenRefusal("has a sub that cannot be a name in the logs, or is an API key's.")
        }
        guard let role = claims.role(among: settings.roles) else {
            let missing: [String] = settings.roles.map(\.claim).distinct.filter { claims[$0] == nil }
            let hint: String =
                missing.isEmpty ? "" : ", and she has no \(alternatives(missing))"
            throw Refusal(
                failure: .noRole, cause: "no role fits her claims. Case counts, an email must be verified" + hint)
        }
        let (digest, cookie): ([UInt8], Header) = cookies.newSession(lasting: settings.session)
        let record = SessionRecord(
            digest: digest, startedAt: clock.now, endsAt: clock.now + settings.session, claims: claims.json)
        guard try await engine.start(record, state: attempt.state) else {
            throw Refusal(failure: .expired, cause: "its state has been used before")
        }
        logger.info("somebody has signed in", ["role": role.name])
        return cookie
    }

    private func console(after error: any Error, _ cookies: [Header]) -> Response {
        let refusal: Refusal =
            switch error {
            case let refusal as Refusal: refusal
            case let refusal as TokenRefusal: Refusal(failure: .invalid, cause: "the ID token " + refusal.complaint)
            // The token endpoint answers 400 to a code that is old, or has been used.
            case let failure as ProviderFailure where failure.code == "invalid_grant":
                Refusal(failure: .expired, cause: "\(failure)")
            default: Refusal(failure: .unavailable, cause: "\(error)")
            }
        logger.warning("a sign-in has failed", ["cause": refusal.cause])
        return Self.redirect(to: settings.url + "/console?login_error=" + refusal.failure.rawValue, cookies)
    }

    private static func redirect(to address: String, _ cookies: [Header]) -> Response {
        Response(status: 302, headers: [Header("location", address), Header("cache-control", "no-store")] + cookies)
    }
}
