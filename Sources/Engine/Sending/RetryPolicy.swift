import Basics
import Model

/// What follows an answer. It is the table of docs/reliability.md, as a pure function.
package struct RetryPolicy: Equatable, Sendable {
    package var backoff = Backoff(initial: .seconds(1), maximum: .minutes(15))
    /// The wait after a second server error in a row.
    package var serverErrorWait: TimeSpan = .minutes(15)

    package init() {}

    /// For probing a paused route, and for redialling.
    package var probing: Backoff { backoff.capped(at: .minutes(1)) }

    /// `jitter` gives a random number in 0..<1.
    func settle(
        _ push: Push, sentAt: Timestamp, answer: Answer, fallback: inout (any Fallback)?, now: Timestamp,
        jitter: () -> Double
    ) -> Settlement {
        var settlement: Settlement = follow(
            push, sentAt: sentAt, answer: answer, fallback: &fallback, now: now, jitter: jitter)
        settlement.hasLeft = answer.hasLeft
        settlement.answeredAt = now
        return settlement
    }

    private func follow(
        _ push: Push, sentAt: Timestamp, answer: Answer, fallback: inout (any Fallback)?, now: Timestamp,
        jitter: () -> Double
    ) -> Settlement {
        let (here, lane): (Environment, Lane.Kind) = (push.lane.environment, push.lane.kind)
        var report = push.report
        if answer.verdict != .notSent {
            report = Report(attempts: push.report.attempts + 1, reason: answer.reason, providerStatus: answer.status)
            report.providerID = answer.providerID
            report.consoleID = answer.consoleID
            report.detail = answer.detail ?? push.report.caveat
            report.isMuted = push.report.isMuted
        }
        if let settlement = fallback?.settle(push, after: answer, report: report, now: now) { return settlement }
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
            return finish(as: .accepted)
        case .rejected:
            return finish(as: .failed)
        case .tokenGone(let since):
            return finish(as: .failed, deviceUpdate: .retire(asOf: since ?? sentAt))
        case .tokenUnknown:
            return finish(as: .failed, deviceUpdate: .retire(asOf: nil))
        case .credentialRefused, .wrongEnvironment, .notSent:
            return .released(push, report: report)
        case .retry(let atLeast), .overQuota(let atLeast, _):
            return wait(max(spread(atLeast), backoff.delay(afterFailures: report.attempts, jitter: jitter())))
        case .serverError:
            let followsServerError = push.report.providerStatus ?? 0 >= 500
            return wait(spread(followsServerError ? serverErrorWait : backoff.initial))
        }
    }
}
