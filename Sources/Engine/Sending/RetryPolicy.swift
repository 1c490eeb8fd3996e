import Basics
import Model

/// What follows an answer. It is the table of docs/reliability.md, as a pure function.
package struct RetryPolicy: Equatable, Sendable {
    package var backoff: Backoff = Backoff(initial: .seconds(1), maximum: .minutes(15))
    /// The wait after a second server error in a row. Apple asks for 15 minutes.
    package var serverErrorWait: TimeSpan = .minutes(15)

    package init() {}

    /// For probing a paused route, and for redialling.
    package var probing: Backoff { backoff.capped(at: .minutes(1)) }

    struct Attempt {
        let push: Push
        let role: EnvironmentRole
        let lane: Lane.Kind
        let startedAt: Timestamp
    }

    /// `jitter` gives a random number in 0..<1.
    func settle(_ attempt: Attempt, answer: Answer, now: Timestamp, jitter: () -> Double) -> Settlement {
        let (push, here, lane) = (attempt.push, attempt.role.environment, attempt.lane)
        var report = push.report
        if answer.verdict != .notSent {
            report = Report(attempts: push.report.attempts + 1, reason: answer.reason, providerStatus: answer.status)
            report.providerID = answer.providerID
            report.apnsUniqueID = answer.apnsUniqueID
            report.detail = answer.detail ?? push.report.caveat
            report.isMuted = push.report.isMuted
        }
        func finish(as status: Delivery.Status, deviceUpdate: Settlement.DeviceUpdate? = nil) -> Settlement {
            Settlement(push, .finished(status, in: here), report: report, deviceUpdate: deviceUpdate)
        }
        func wait(_ delay: TimeSpan) -> Settlement {
            Settlement(push, .waits(in: here, lane, until: now + delay), report: report)
        }
        func spread(_ least: TimeSpan) -> TimeSpan {
            least + .milliseconds(Int(Double(least.milliseconds / 10) * jitter()))
        }

        switch answer.verdict {
        case .accepted:
            let isNews: Bool = lane.isSecondTry || !attempt.role.isFirst && push.knownEnvironment != here
            return finish(as: .accepted, deviceUpdate: isNews ? .environment(here) : nil)
        case .rejected:
            return finish(as: .failed)
        case .tokenGone(let since):
            return finish(as: .failed, deviceUpdate: .retire(asOf: since ?? attempt.startedAt))
        case .tokenUnknown where attempt.role.hasOther && !lane.isSecondTry:
            return Settlement(push, .waits(in: here.other, lane.secondTry, until: now), report: report)
        case .tokenUnknown:
            return finish(as: .failed, deviceUpdate: .retire(asOf: nil))
        case .credentialRefused, .wrongEnvironment:
            if lane.isSecondTry, !attempt.role.isAwaited { return .secondTryAbandoned(push, in: here, report: report) }
            // A push that names its own topic or channel may itself be what is refused, so after two tries another gets to
            // be the next probe. Any other keeps its place, and what waited leaves oldest first.
            let mayBeAtFault: Bool = push.message.apnsTopic != nil || push.message.channel != nil
            return mayBeAtFault && push.report.attempts >= 2
                ? wait(.milliseconds(1)) : .released(push, in: here, lane, report: report)
        case .notSent:
            return .released(push, in: here, lane, report: report)
        case .retry(let atLeast), .overQuota(let atLeast, _):
            return wait(max(spread(atLeast), backoff.delay(afterFailures: report.attempts, jitter: jitter())))
        case .serverError:
            let followsServerError = push.report.providerStatus ?? 0 >= 500
            return wait(spread(followsServerError ? serverErrorWait : backoff.initial))
        }
    }
}

extension Settlement {
    /// Back to the front of its lane.
    static func released(_ push: Push, in environment: Environment, _ lane: Lane.Kind, report: Report? = nil)
        -> Settlement
    {
        Settlement(push, .waits(in: environment, lane, until: nil), report: report)
    }

    /// The second environment cannot say whether it knows the token. The first one's answer stands, and the device
    /// stays active.
    static func secondTryAbandoned(_ push: Push, in environment: Environment, report: Report? = nil) -> Settlement {
        var report = report ?? push.report
        report.reason = "BadDeviceToken"
        report.providerStatus = 400
        report.detail = nil
        return Settlement(push, .finished(.failed, in: environment.other), report: report)
    }
}
