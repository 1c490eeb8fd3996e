import Basics

/// What bounds the memory and time that clients can take.
package struct ServerLimits: Equatable, Sendable {
    package var headerBytes: Int = 32 << 10
    package var bodyBytes: Int = 4 << 20
    /// For a request to arrive whole, and for a client to take some of an answer.
    package var readTimeout: TimeSpan = .seconds(30)
    /// Longer than the usual load balancer's, so that it is the one to close.
    package var idleTimeout: TimeSpan = .minutes(15)
    package var connections: Int = 10_000
    /// Over all connections: requests still arriving, and those being handled.
    package var bufferedBytes: Int = 128 << 20
    package var requestsInProgress: Int = 20_000

    // For each HTTP/2 connection.
    package var streams: Int = 1000
    package var unreadResponseBytes: Int = 64 << 20
    /// Resets, pings, settings, priorities, CONTINUATION and empty frames.
    package var controlFramesPerSecond: Int = 200
    package var controlFrameBurst: Int = 2000

    package init() {}
}
