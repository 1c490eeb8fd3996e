import Basics
import EventLoop
import Networking

/// Lets a handler act on the connection behind a request, as a simulator of another server must.
package struct HTTP2StreamHandle: Sendable {
    fileprivate let conversation: HTTP2Conversation
    fileprivate let id: Int32

    /// State of the handler's own, kept for as long as the connection.
    @Loop
    package var connectionState: AnyObject? {
        get { conversation.handlerState }
        nonmutating set { conversation.handlerState = newValue }
    }

    @Loop package func setStreamLimit(_ limit: Int) { conversation.change { $0.setStreamLimit(limit) } }
    @Loop package func reset(_ code: HTTP2ErrorCode) { conversation.change { $0.reset(id, code) } }
    @Loop package func cutConnection() { conversation.connection.close() }

    /// Requests that have already arrived are still answered.
    @Loop
    package func goAway(debugData: [UInt8]) {
        conversation.change { $0.goAway(after: $0.lastProcessedStream, debugData: debugData) }
    }
}

/// Serves HTTP/2 on one connection.
@Loop
final class HTTP2Conversation: Conversation {
    struct Exchange {
        enum Phase { case reading, answering, answered }

        var phase: Phase = .reading
        /// Set only for a request that did not come in one read.
        var startedAt: TimeSpan?
        var admission: Admission = Admission()
        var hasSentContinue: Bool = false
        var responseBytes: Int = 0
    }

    private typealias Stream = HTTP2Stream<Exchange>

    fileprivate let connection: Connection
    fileprivate var handlerState: AnyObject?
    private let server: Server
    private let peer: IPAddress
    private let session: HTTP2Session<Exchange>
    private var headers: HeaderBlock = HeaderBlock()
    private var controlFrames: TokenBucket
    private var handlersRunning: Int = 0
    private var unreadResponseBytes: Int = 0
    private var lastActivity: TimeSpan
    private var hasHadRequest: Bool = false

    init(server: Server, connection: Connection, peer: IPAddress, openedAt: TimeSpan) throws(NetworkError) {
        let limits = server.limits
        self.server = server
        self.connection = connection
        self.peer = peer
        session = try HTTP2Session(
            role: .server { Exchange() }, streamLimit: limits.streams, headerLimit: limits.headerBytes,
            bodyLimit: limits.bodyBytes)
        controlFrames = TokenBucket(rate: limits.controlFramesPerSecond, burst: limits.controlFrameBurst, now: openedAt)
        lastActivity = openedAt
    }

    func received(_ bytes: ArraySlice<UInt8>) {
        do { try session.receive(bytes) } catch { return connection.close(error) }
        if controlFrames.take(exchange(&session.controlFrameCount, with: 0), now: server.clock.uptime) {
            handleEvents()
        } else {
            end(.enhanceYourCalm)
        }
        connection.scheduleFlush()
    }

    func readyToWrite() {
        if !connection.writeFrames(of: session) { return }
        handleEvents()
        if session.isOver { connection.finish() }
    }

    func peerFinished() { connection.close() }

    func closed(_ error: NetworkError?) {
        for case .closed(let stream, _) in session.takeEvents() { server.release(&stream.context.admission) }
        for stream in session.streams.values { server.release(&stream.context.admission) }
    }

    func checkDeadlines(now: TimeSpan) {
        let limits = server.limits
        for stream in session.streams.values {
            guard let startedAt = stream.context.startedAt, now - startedAt >= limits.readTimeout else { continue }
            // Headers that never end block the whole connection, and a reader that takes nothing is no better.
            guard stream.hasHead, stream.unsent.isEmpty else { return end(.enhanceYourCalm) }
            if stream.context.phase == .reading {
                refuse(stream, .timedOut(after: limits.readTimeout))
            } else {
                change { $0.reset(stream.id, .none) }
            }
        }
        if session.streams.isEmpty, now - lastActivity >= (hasHadRequest ? limits.idleTimeout : limits.readTimeout) {
            end(.none)
        }
    }

    func finishGracefully() { change { $0.goAway(after: $0.lastProcessedStream) } }

    fileprivate func change(_ body: (HTTP2Session<Exchange>) -> Void) {
        body(session)
        connection.scheduleFlush()
    }

    private func handleEvents() {
        let now = server.clock.uptime
        for event in session.takeEvents() {
            switch event {
            case .progress(let stream) where !stream.isClosed && stream.context.phase == .reading:
                (hasHadRequest, lastActivity) = (true, now)
                advance(stream, now: now)
            case .closed(let stream, _):
                server.release(&stream.context.admission)
                unreadResponseBytes -= stream.context.responseBytes
            case .progress, .settings, .goAway: break
            }
        }
    }

    private func advance(_ stream: Stream, now: TimeSpan) {
        let limits = server.limits
        stream.context.startedAt = stream.isComplete ? nil : stream.context.startedAt ?? now
        guard stream.hasHead else { return }
        if stream.headerBytes > limits.headerBytes {
            return refuse(stream, .headersTooLarge(limit: limits.headerBytes))
        }
        if stream.discardsBody { return refuse(stream, .bodyTooLarge(limit: limits.bodyBytes)) }
        var request = Request(method: stream.method, target: stream.path, headers: stream.headers, body: stream.body)
        request.peer = peer
        request.stream = HTTP2StreamHandle(conversation: self, id: stream.id)
        if stream.isComplete { return serve(request, on: stream) }

        if request.headers["content-length"].flatMap({ Int($0) }) ?? 0 > limits.bodyBytes {
            refuse(stream, .bodyTooLarge(limit: limits.bodyBytes))
        } else if let refusal = server.admit(unfinished: request, &stream.context.admission) {
            send(refusal, on: stream)
        } else if !stream.context.hasSentContinue, request.headers["expect"]?.lowercased() == "100-continue" {
            stream.context.hasSentContinue = true
            session.sendContinue(on: stream)
        }
    }

    private func serve(_ request: Request, on stream: Stream) {
        // Resetting a stream frees its place but does not stop its handler, so handlers are counted apart.
        guard handlersRunning < max(2 * server.limits.streams, 2000) else { return refuse(stream, .overloaded) }
        handlersRunning += 1
        (stream.context.phase, stream.body) = (.answering, [])
        server.serve(request, releasing: &stream.context.admission) { [self] response in
            handlersRunning -= 1
            if !stream.isClosed { send(response, on: stream) }
        }
    }

    private func refuse(_ stream: Stream, _ refusal: Refusal) {
        send(server.handler.response(for: refusal), on: stream)
    }

    /// The rest of a refused request is read and dropped, since some clients lose an answer that a reset follows.
    private func send(_ response: Response, on stream: Stream) {
        server.release(&stream.context.admission)
        (stream.context.phase, stream.discardsBody, stream.body, stream.headers) = (.answered, true, [], [])
        lastActivity = server.clock.uptime
        stream.context.startedAt = lastActivity
        stream.context.responseBytes = response.body.count
        unreadResponseBytes += response.body.count
        guard unreadResponseBytes <= server.limits.unreadResponseBytes else { return end(.enhanceYourCalm) }

        headers.removeAll()
        headers.add(":status", String(response.status))
        headers.add("date", server.date)
        for header in response.headers { headers.add(header.name, header.value, isUnique: header.name == "location") }
        if response.status != 204 { headers.add("content-length", String(response.body.count)) }
        change { $0.respond(headers, body: stream.method == "HEAD" ? [] : response.body, on: stream) }
    }

    private func end(_ code: HTTP2ErrorCode) {
        session.terminate(code)
        if connection.writeFrames(of: session) { connection.finish() }
    }
}

extension Connection {
    /// Writes what the session has to say, as far as congestion allows. False when the session has failed.
    func writeFrames<Context>(of session: HTTP2Session<Context>) -> Bool {
        var failure: NetworkError?
        write { output in
            do throws(NetworkError) { try session.produce(into: &output, limit: Self.congestionMark) } catch {
                failure = error
            }
        }
        if let failure { close(failure) }
        return failure == nil
    }
}
