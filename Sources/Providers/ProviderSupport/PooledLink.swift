import Basics
import Engine
import EventLoop
import HTTP
import Model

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

    package var capacity: Int { pool.capacity }
    package var room: Int { pool.room }
    package var outage: ProviderError? { poolOutage }

    /// Why the pool cannot make connections, cannot keep them, or gets no answer on them.
    package var poolOutage: ProviderError? {
        if let failure = pool.failure { return ProviderError(failure) }
        guard let goAways = pool.goAways, goAways.isPersistent else {
            return pool.silence.map(ProviderError.init(silence:))
        }
        return ProviderError(
            reason: "GoAway",
            hint:
                """
                The server ends each connection as soon as it is made. Martlet redials, with longer waits. Check the \
                url, and any proxy on the way.
                """, detail: providerDetail(String(utf8: goAways.debugData)))
    }

    package func grow() { pool.grow() }
    package func close() { pool.close() }
}
