import Basics
import EventLoop
import HTTP
import Networking

/// The way back to one request's caller. It is used exactly once, and keeps of the request only what its log line needs.
@Loop
final class Reply: PendingResponse {
    let startedAt: TimeSpan
    let requestID: String?
    let peer: IPAddress
    var endpoint: Endpoint?
    /// The origin that CORS allows to read the answer, even if the answer is an error.
    var origin: String?
    /// The slot that the request holds until it is answered.
    var slot: Slots.Share?
    /// Ends a handler's wait, and is raised when the client leaves.
    var waiting: Signal? { didSet { if hasClientLeft { waiting?.raise() } } }
    private var hasClientLeft: Bool = false
    let gateway: Gateway
    private let deliver: @Loop (Response) -> Void

    init(to request: Request, through gateway: Gateway, deliver: @escaping @Loop (Response) -> Void) {
        startedAt = gateway.clock.uptime
        requestID = request.headers["x-request-id"]
        peer = request.peer
        self.gateway = gateway
        self.deliver = deliver
    }

    func clientLeft() {
        hasClientLeft = true
        waiting?.raise()
    }

    func send(_ response: consuming Response) {
        slot.take()?.release()
        deliver(gateway.noted(response, for: self))
    }

    func fail(_ error: any Error) { send(gateway.response(for: error)) }

    func sendLater(_ response: @escaping @Loop () async throws -> Response) {
        Task { do { send(try await response()) } catch { fail(error) } }
    }
}
