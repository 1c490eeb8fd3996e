import Basics
import EventLoop
import JSON
import Model

/// A push service, set up for one app.
@Loop
package protocol Provider: AnyObject, Sendable {
    nonisolated var kind: ProviderKind { get }
    /// Those in use. The first is tried first.
    nonisolated var environments: [Environment] { get }

    /// What the provider would be sent, with no I/O. Throws an `InputProblem` for a message that it cannot carry.
    nonisolated func render(_ message: Message, in context: RenderContext) throws -> Rendering
    /// True only if `render` cannot throw for it, in any language. It spares most requests a rendering that nobody uses.
    nonisolated func surelyCarries(_ submission: Submission) -> Bool
    /// What to do about one of the provider's answers, in plain words.
    nonisolated func hint(reason: String, status: Int?) -> String

    /// Nil for an environment that is not in use. The link connects only when it is asked to grow.
    func makeLink(to environment: Environment) -> (any Link)?
    /// Asks the provider whether it accepts the credential, without reaching any device. Nil when it does.
    func checkCredential(in environment: Environment) async -> ProviderError?
}

extension Provider {
    package nonisolated func surelyCarries(_ submission: Submission) -> Bool { false }
}

/// A provider that has broadcast channels. Both calls go to its servers, and throw a `ProviderError`.
@Loop
package protocol Broadcaster: Provider {
    func createChannel(in environment: Environment, storesLatest: Bool) async throws(ProviderError) -> ChannelID
    /// One that is already gone counts as deleted.
    func deleteChannel(_ id: ChannelID) async throws(ProviderError)
}

/// The connections of one route. It queues nothing and retries nothing: both are the dispatcher's business.
@Loop
package protocol Link: AnyObject, Sendable {
    /// Called when anything below may have changed, and when a `grow` that did nothing is worth repeating.
    var changed: @Loop () -> Void { get set }
    /// How many pushes can be under way at once. Zero without a connection.
    var capacity: Int { get }
    /// How many more it can take now.
    var room: Int { get }
    /// Why connections cannot be made, or do not last. It may stand while a new one is on trial.
    var outage: ProviderError? { get }

    /// Says that pushes are waiting for room.
    func grow()
    /// Calls `completion` exactly once, even after `close`.
    func send(_ push: Push, completion: @escaping @Loop (Answer) -> Void)
    func close()
}

/// How one attempt ended, in terms that every provider shares.
package struct Answer: Equatable, Sendable {
    package enum Verdict: Equatable, Sendable {
        case accepted
        /// For good, and it says nothing about the token.
        case rejected
        /// The app is no longer on the device, as of that time if the provider gives one.
        case tokenGone(since: Timestamp?)
        /// This environment does not know the token, though the other may.
        case tokenUnknown
        /// The provider certainly did not act on it, so it does not count as an attempt.
        case notSent
        /// `atLeast` is a wait that the provider asks for.
        case retry(atLeast: TimeSpan = .zero)
        /// A quota is used up. Unless the provider says that it is the whole route's, it may be only this device's.
        case overQuota(wait: TimeSpan, isRoutes: Bool = false)
        /// From a provider that asks for a long wait when that happens twice.
        case serverError
        /// No push on this route can succeed until the credential is mended.
        case credentialRefused
        /// The credential is refused here because it is for the provider's other environment.
        case wrongEnvironment
    }

    package let verdict: Verdict
    package let reason: String?
    package let status: Int?
    /// Only from a provider that makes up its own ids.
    package let providerID: String?
    /// The id under which Apple's own console finds the push. Only the sandbox gives one.
    package var apnsUniqueID: String?
    /// The provider's own explanation, as `providerDetail` leaves it.
    package let detail: String?

    package init(
        _ verdict: Verdict, reason: String? = nil, status: Int? = nil, providerID: String? = nil, detail: String? = nil
    ) {
        self.verdict = verdict
        self.reason = reason
        self.status = status
        self.providerID = providerID
        self.detail = detail
    }
}

extension ProviderError {
    /// For an answer that concerns a whole route. `hint` is the provider's for the answer's reason.
    package init(_ answer: Answer, in environment: Environment, hint: String) {
        let isWrongEnvironment: Bool = answer.verdict == .wrongEnvironment
        let advice: String =
            switch environment {
            case .production:
                """
                The line that fits it is `environments: [sandbox]`, which reaches only builds run from Xcode. For \
                TestFlight and App Store builds, give production a credential of its own.
                """
            case .sandbox:
                """
                The line that fits it is `environments: [production]`. For builds run from Xcode, give the sandbox a \
                credential of its own.
                """
            }
        self.init(
            reason: answer.reason ?? "", hint: isWrongEnvironment ? hint + " " + advice : hint, detail: answer.detail,
            isWrongEnvironment: isWrongEnvironment)
    }
}
