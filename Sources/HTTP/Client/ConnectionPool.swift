import Basics
import EventLoop
import Networking

/// The HTTP/2 connections to one server. It opens them one at a time as its owner runs out of streams, and queues
/// nothing: a request waits with its owner until there is `room`.
@Loop
package final class ConnectionPool {
    /// Called when `room`, `streamLimit` or `failure` may have changed, and when a refused `grow` is worth repeating.
    package var changed: @Loop () -> Void = {}
    /// Why there is no connection, from a failed attempt until one succeeds.
    package private(set) var failure: NetworkError?
    /// The GOAWAY debug data of the last connection, if it ended before it was of any use and there is no other.
    package private(set) var farewell: [UInt8] = []

    private let settings: ClientSettings
    private let clock: any Clock
    private let alarm: Alarm
    private var redial: RedialPolicy
    private var opening: ClientConnection?
    private var ready: [ClientConnection] = []
    private var isClosed: Bool = false

    package init(settings: ClientSettings, clock: any Clock) {
        self.settings = settings
        self.clock = clock
        alarm = Alarm(clock: clock)
        redial = RedialPolicy(backoff: settings.transport.redial)
    }

    package var streamLimit: Int { ready.reduce(0) { $0 + $1.streamLimit } }
    package var room: Int { ready.reduce(0) { $0 + $1.room } }

    /// The first with room, which keeps a light load on one connection and its writes together.
    package var available: ClientConnection? { ready.first { $0.room > 0 } }

    /// Says that requests are waiting for a stream.
    package func grow() {
        guard !isClosed, opening == nil, ready.count < settings.transport.maxConnections else { return }
        // APNs allows one stream until it has seen a good token, which is no reason for another connection.
        let settled = ready.filter { !$0.isProven }.map { $0.openedAt + .seconds(1) }.max() ?? .zero
        let notBefore = max(redial.notBefore, settled)
        guard clock.uptime >= notBefore else { return alarm.ring(by: notBefore) { self.changed() } }
        opening = ClientConnection(settings: settings, clock: clock) { self.update($0) }
    }

    /// Later requests go on new connections.
    package func retireAll() {
        for connection in ready { connection.retire() }
    }

    /// Requests under way still end as usual.
    package func close() {
        isClosed = true
        changed = {}
        alarm.cancel()
        opening?.close()
        retireAll()
    }

    private func update(_ connection: ClientConnection) {
        let wasOpening = connection === opening
        if wasOpening { opening = nil }
        if connection.state == .ready {
            if wasOpening { ready.append(connection) }
            (failure, farewell) = (nil, [])
        } else if wasOpening || ready.contains(where: { $0 === connection }) {
            ready.removeAll { $0 === connection }
            if wasOpening, ready.isEmpty { failure = connection.failure }
            if ready.isEmpty, !connection.isProven { farewell = connection.farewell }
            redial.connectionEnded(
                wasProven: connection.isProven, openedAt: connection.openedAt, now: clock.uptime,
                jitter: .random(in: 0..<1))
        }
        changed()
    }
}
