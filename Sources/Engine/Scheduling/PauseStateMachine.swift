import Basics
import Model

/// Stops a route whose credential is refused, and lets one push through now and then to see whether it is mended.
///
///     flowing ─refused→ resting ─time→ (one push) → probing ─answered→ flowing
///                          ↑────── refused, or no answer ──────┘
struct PauseStateMachine {
    private enum State {
        case flowing
        case resting(ProviderError, failures: Int, until: TimeSpan)
        case probing(ProviderError, failures: Int, push: Int)
    }

    private var state: State = .flowing

    var isFlowing: Bool { if case .flowing = state { true } else { false } }

    var trouble: ProviderError? {
        switch state {
        case .flowing: nil
        case .resting(let trouble, _, _), .probing(let trouble, _, _): trouble
        }
    }

    /// An uptime.
    var nextProbe: TimeSpan? { if case .resting(_, _, let until) = state { until } else { nil } }

    /// How many pushes may be sent now.
    func allowance(now: TimeSpan) -> Int {
        switch state {
        case .flowing: .max
        case .resting(_, _, let until): now >= until ? 1 : 0
        case .probing: 0
        }
    }

    mutating func sending(push: Int) {
        if case .resting(let trouble, let failures, _) = state {
            state = .probing(trouble, failures: failures, push: push)
        }
    }

    /// `refusal` describes a refused credential. `restUntil` gives the end of the rest after that many failures.
    mutating func answered(push: Int, _ answer: Answer, refusal: () -> ProviderError, restUntil: (Int) -> TimeSpan) {
        switch (state, answer.verdict) {
        case (.flowing, .credentialRefused), (.flowing, .wrongEnvironment):
            state = .resting(refusal(), failures: 1, until: restUntil(1))
        case (.probing(_, let failures, push), .credentialRefused),
            (.probing(_, let failures, push), .wrongEnvironment):
            state = .resting(refusal(), failures: failures + 1, until: restUntil(failures + 1))
        case (.probing(let trouble, let failures, push), _):
            state =
                answer.showsCredentialGood
                ? .flowing : .resting(trouble, failures: failures, until: restUntil(failures))
        default:
            break  // An answer to a push sent before the pause says nothing new.
        }
    }
}

extension Answer {
    /// Only the provider's word on the push itself does. Without a status, the push never left.
    fileprivate var showsCredentialGood: Bool {
        switch verdict {
        case .accepted, .tokenGone, .tokenUnknown: true
        case .rejected: status != nil
        case .notSent, .retry, .overQuota, .serverError, .credentialRefused, .wrongEnvironment: false
        }
    }
}
