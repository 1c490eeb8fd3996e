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

    private let settings: ClientSettings
    private let clock: any Clock
    private let alarm: Alarm
    private let streakAlarm: Alarm
    private var streak: GoAwayStreak?
    private var redial: RedialPolicy
    private var opening: ClientConnection?
    private var ready: [ClientConnection] = []
    private var isClosed: Bool = false

    package init(settings: ClientSettings, clock: any Clock) {
        self.settings = settings
        self.clock = clock
        alarm = Alarm(clock: clock)
        streakAlarm = Alarm(clock: clock)
        redial = RedialPolicy(backoff: settings.transport.redial)
    }

    package var streamLimit: Int { ready.reduce(0) { $0 + $1.streamLimit } }
    package var room: Int { ready.reduce(0) { $0 + $1.room } }

    /// Set while the server keeps ending new connections. It stands while the next one is on trial, so that it does not
    /// come and go with every redial.
    package var goAways: GoAwayStreak? {
        guard let streak else { return nil }
        let isOver: Bool = ready.contains {
            streak.isEnded(byConnectionOfAge: clock.uptime - $0.openedAt, isProven: $0.isProven)
        }
        return isOver ? nil : streak
    }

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
        streakAlarm.cancel()
        opening?.close()
        retireAll()
    }

    private func update(_ connection: ClientConnection) {
        let wasOpening = connection === opening
        if wasOpening { opening = nil }
        if connection.state == .ready {
            if wasOpening { ready.append(connection) }
            failure = nil
            if streak != nil {
                streakAlarm.cancel()
                streakAlarm.ring(by: connection.openedAt + GoAwayStreak.shortLife) { self.changed() }
            }
        } else if wasOpening || ready.contains(where: { $0 === connection }) {
            noteEnd(of: connection)
            ready.removeAll { $0 === connection }
            if wasOpening, ready.isEmpty { failure = connection.failure }
            redial.connectionEnded(
                wasProven: connection.isProven, openedAt: connection.openedAt, now: clock.uptime,
                jitter: .random(in: 0..<1))
        }
        changed()
    }

    private func noteEnd(of connection: ClientConnection) {
        streak = goAways
        guard let debugData = connection.goAwayData else { return }
        streak = GoAwayStreak(
            after: streak, debugData: debugData, age: clock.uptime - connection.openedAt,
            wasProven: connection.isProven)
    }
}
