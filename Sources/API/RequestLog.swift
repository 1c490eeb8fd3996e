import Basics
import Cryptography
import EventLoop
import HTTP

/// Logs requests: errors at a bounded pace, and at the level `debug` all of them. A logged request's answer has an
/// `X-Request-Id` to find its line by. The path and the query are left out, since users and tokens stand in them.
struct RequestLog {
    private let logger: Logger
    private var pace: TokenBucket

    init(logger: Logger, now: TimeSpan) {
        self.logger = logger
        pace = TokenBucket(rate: 10, burst: 100, now: now)
    }

    @Loop
    mutating func note(_ response: inout Response, for reply: Reply, now: TimeSpan) {
        let given = reply.requestID.flatMap { $0.utf8.count <= 64 && !$0.isEmpty ? $0 : nil }
        let isLogged = logger.shows(.debug) || response.status >= 400 && pace.take(now: now)
        guard let id = given ?? (isLogged ? Hex.encode(randomBytes(8)) : nil) else { return }
        response.headers.append(Header("x-request-id", id))
        guard isLogged else { return }
        let log = response.status >= 500 ? logger.warning : response.status >= 400 ? logger.info : logger.debug
        log(
            "request",
            [
                "request_id": id, "route": reply.endpoint?.name ?? "none", "status": "\(response.status)",
                "ms": "\((now - reply.startedAt).milliseconds)", "peer": reply.peer.description,
            ])
    }
}
