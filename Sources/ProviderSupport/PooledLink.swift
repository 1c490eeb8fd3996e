import Domain
import EventLoop
import HTTP

/// A link over a pool of HTTP/2 connections. A provider adds only `send`.
@Loop
package protocol PooledLink: Link {
    var pool: ConnectionPool { get }
}

extension PooledLink {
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
