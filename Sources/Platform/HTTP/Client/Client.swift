import Basics
import EventLoop
import Networking

/// A plain request-and-answer client over one HTTP/2 connection, for calls that are too rare to need a pool.
@Loop
package final class Client {
    private let settings: ClientSettings
    private let flow: FlowControl
    private let clock: any Clock
    private var connection: ClientConnection?
    private var change: Signal = Signal()

    package init(settings: ClientSettings, clock: any Clock = SystemClock()) {
        self.settings = settings
        self.clock = clock
        flow = FlowControl(transport: settings.transport, clock: clock)
    }

    package func send(_ request: Request) async throws(NetworkError) -> Response {
        var headers = settings.headers(method: request.method)
        headers.add(":path", request.target)
        headers.add(contentsOf: HeaderBlock(request.headers))
        for _ in 0..<3 {
            let connection = try await connectionWithRoom()
            let result = await withCheckedContinuation { continuation in
                connection.send(headers, body: request.body) { continuation.resume(returning: $0) }
            }
            noteChange()
            switch result {
            case .answered(let response):
                connection.isProven = true
                return response
            case .failed(let error): throw error
            case .notProcessed: continue
            }
        }
        throw NetworkError(.broken, "the server refused the request")
    }

    package func close() { connection.take()?.retire() }

    private func connectionWithRoom() async throws(NetworkError) -> ClientConnection {
        while true {
            if connection?.state != .opening, connection?.state != .ready {
                connection = ClientConnection(settings: settings, flow: flow, clock: clock) { _ in self.noteChange() }
            }
            guard let connection else { continue }
            if connection.room > 0 { return connection }
            let wasOpening = connection.state == .opening
            await change.wait()
            if wasOpening, connection.state != .ready {
                throw connection.failure ?? NetworkError(.broken, "the server closed the connection")
            }
        }
    }

    private func noteChange() { exchange(&change, with: Signal()).raise() }
}
