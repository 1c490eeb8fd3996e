import Basics
import Domain
import EventLoop
import HTTP
import JSON
import Networking

/// A channel over a pool of HTTP/2 connections. A provider adds only `send`.
@Loop
package protocol PooledChannel: Channel {
    var pool: ConnectionPool { get }
}

extension PooledChannel {
    package var changed: @Loop () -> Void {
        get { pool.changed }
        set { pool.changed = newValue }
    }

    package var capacity: Int { pool.streamLimit }
    package var room: Int { pool.room }
    package var outage: Trouble? { pool.failure.map(Trouble.init) }

    package func grow() { pool.grow() }
    package func close() { pool.close() }
}

extension Provider {
    /// Sends a silent push to a token that nobody has. Providers look at the credential before the device, so a
    /// complaint about the token shows that the credential is good.
    package func probe(_ channel: any Channel, token: String, within limit: TimeSpan, on clock: any Clock) async
        -> Trouble?
    {
        defer { channel.close() }
        let settled = Signal()
        channel.changed = { [weak channel] in if channel?.room != 0 || channel?.outage != nil { settled.raise() } }
        channel.grow()
        await settled.wait(atMost: limit, on: clock)
        guard channel.room > 0, let message = try? Message(reading: ["content_available": .bool(true)]) else {
            return channel.outage ?? Trouble(NetworkError(.broken, "the server allows no request"))
        }
        let push = Push(
            id: 0, lease: 0, message: message, token: DeviceToken(stored: token), binding: nil,
            reference: PushReference(push: 0, salt: .random(in: .min ... .max)),
            context: RenderContext(notification: NotificationID(number: 0), dueAt: clock.now, expiresAt: clock.now),
            report: Report())
        let answer = await withCheckedContinuation { continuation in
            channel.send(push) { continuation.resume(returning: $0) }
        }
        switch answer.verdict {
        case .accepted, .tokenUnknown, .tokenGone: return nil
        default:
            let reason = answer.reason ?? Reason.connectionLost.rawValue
            return channel.outage
                ?? Trouble(
                    reason: reason, hint: Reason(rawValue: reason)?.hint ?? hint(reason: reason, status: answer.status))
        }
    }
}

extension Answer {
    /// For a request that got no answer.
    package init(_ error: NetworkError, waitingAtLeast wait: TimeSpan = .zero) {
        self.init(.retry(atLeast: wait), reason: (error.kind == .timedOut ? Reason.timeout : .connectionLost).rawValue)
    }
}

extension Trouble {
    /// For a connection that could not be made.
    package init(_ error: NetworkError) {
        let (reason, advice) =
            switch error.kind {
            case .nameLookup: ("NameLookupFailed", "Check the url and this machine's DNS.")
            case .connect, .timedOut:
                ("ConnectFailed", "Check that the firewall lets this machine out, or set proxy if it must use one.")
            case .proxy:
                ("ProxyFailed", "Check the proxy's address and login, and that it allows CONNECT to this host.")
            case .certificate:
                (
                    "CertificateRefused",
                    """
                    A root is probably missing: install ca-certificates, or name it in ca_file (as a proxy that \
                    inspects TLS needs). Also check the url and this machine's clock.
                    """
                )
            case .tls, .broken:
                (
                    "HandshakeFailed",
                    "Check that the url leads to a server that speaks HTTP/2 over TLS, and any certificate_file."
                )
            }
        self.init(reason: reason, hint: "No connection: \(error). \(advice)")
    }
}
