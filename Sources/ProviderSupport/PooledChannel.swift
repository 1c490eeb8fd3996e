import Basics
import Domain
import EventLoop
import HTTP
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

extension Channel {
    /// Makes one attempt at a connection, and returns why it failed.
    package func connect(within limit: TimeSpan, on clock: any Clock) async -> Trouble? {
        let settled = Signal()
        changed = { if self.room > 0 || self.outage != nil { settled.raise() } }
        grow()
        await settled.wait(atMost: limit, on: clock)
        return room > 0 ? nil : outage ?? Trouble(NetworkError(.broken, "the server allows no request"))
    }
}

extension Answer {
    /// For a request that got no answer.
    package init(_ error: NetworkError) {
        self.init(.retry(), reason: (error.kind == .timedOut ? Reason.timeout : .connectionLost).rawValue)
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
