import Basics
import Engine
import EventLoop
import JSON
import Model
import Networking

extension Provider {
    /// Sends a silent push to a token that nobody has. Providers look at the credential before the device, so a
    /// complaint about the token shows that the credential is good.
    package func probe(
        _ link: any Link, in environment: Environment, token: String, within limit: TimeSpan, on clock: any Clock
    ) async -> ProviderError? {
        defer { link.close() }
        let settled = Signal()
        link.changed = { [weak link] in if link?.room != 0 || link?.outage != nil { settled.raise() } }
        link.grow()
        await settled.wait(atMost: limit, on: clock)
        guard link.room > 0, let message = try? Message(reading: ["content_available": .bool(true)]) else {
            return link.outage ?? ProviderError(NetworkError(.broken, "the server allows no request"))
        }
        let push = Push(probing: message, to: DeviceToken(stored: token), through: kind, now: clock.now)
        let answer = await withCheckedContinuation { continuation in
            link.send(push) { continuation.resume(returning: $0) }
        }
        switch answer.verdict {
        case .accepted, .tokenUnknown, .tokenGone: return nil
        default:
            let reason: String = answer.reason ?? Reason.connectionLost.rawValue
            let refusal = Answer(answer.verdict, reason: reason, status: answer.status, detail: answer.detail)
            return link.outage ?? trouble(refusal, in: environment)
        }
    }
}
