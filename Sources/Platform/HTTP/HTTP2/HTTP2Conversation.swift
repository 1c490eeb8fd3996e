import Basics
import EventLoop
import Networking

/// Serves HTTP/2 on one connection.
@Loop
final class HTTP2Conversation: Conversation {
    struct Exchange {
        enum Phase { case reading, answering, answered }

        var phase: Phase = .reading
        /// Since when the client has been waited for: to end a request that did not come in one read, or to read more of the answer.
        var startedAt: TimeSpan?
        /// How much of the answer was unsent at `startedAt`.
        var unsentAtStart: Int = 0
        var reservation: Reservation = Reservation()
        var hasSentContinue: Bool = false
        var responseBytes: Int = 0
        var isInspected: Bool = false
        var incoming: BodyStream?
        var pending: (any PendingResponse)?
    }

    private final class Stream: HTTP2Stream { var context: Exchange = Exchange() }

    /// A client that takes less of an answer than this within `readTimeout` counts as stalled.
    private static let leastProgress: Int = 16 << 10

    private let connection: Connection
    private let server: Server
    private let peer: IPAddress
    private let session: HTTP2Session
    private let responder: (any HTTP2Responder)?
    private var headers: HeaderBlock = HeaderBlock()
    private var controlFrames: TokenBucket
    private var handlersRunning: Int = 0
    private var unreadResponseBytes: Int = 0
    private var lastActivity: TimeSpan
    private var written: Signal?
    private var isClosed: Bool = false
    private var hasHadRequest: Bool = false

    init(server: Server, connection: Connection, peer: IPAddress, openedAt: TimeSpan) throws(NetworkError) {
        let limits = server.limits
        self.server = server
        self.connection = connection
        self.peer = peer
        session = try HTTP2Session(
            role: .server { Stream() }, streamLimit: limits.streams, headerLimit: limits.headerBytes,
            bodyLimit: limits.bodyBytes)
        responder = server.handler.responder(for: session, on: connection)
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
        written.take()?.raise()
        if session.isOver { connection.finish() }
    }

    func peerFinished() { connection.close() }

    func closed(_ error: NetworkError?) {
        isClosed = true
        written.take()?.raise()
        for case .closed(let stream as Stream, _) in session.takeEvents() { release(stream) }
        for case let stream as Stream in session.streams.values { release(stream) }
    }

    private func release(_ stream: Stream) {
        server.release(&stream.context.reservation)
        stream.context.incoming.take()?.finish(.failure(.cutOff))
        stream.context.pending.take()?.clientLeft()
    }

    func checkDeadlines(now: TimeSpan) {
        let limits = server.limits
        for case let stream as Stream in session.streams.values {
            if stream.context.unsentAtStart - stream.unsent.count >= Self.leastProgress, !stream.unsent.isEmpty {
                (stream.context.startedAt, stream.context.unsentAtStart) = (now, stream.unsent.count)
            }
            guard let startedAt = stream.context.startedAt, now - startedAt >= limits.readTimeout else { continue }
            // End the connection for unfinished headers, which block all its streams, and for a client that has stopped reading.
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

    private func change(_ body: (HTTP2Session) -> Void) {
        body(session)
        connection.scheduleFlush()
    }

    private func handleEvents() {
        let now = server.clock.uptime
        for event in session.takeEvents() {
            switch event {
            case .progress(let stream as Stream) where !stream.isClosed && stream.context.phase == .reading:
                (hasHadRequest, lastActivity) = (true, now)
                advance(stream, now: now)
            case .progress(let stream as Stream) where stream.context.incoming != nil: passOnBody(of: stream)
            case .closed(let stream as Stream, _):
                release(stream)
                unreadResponseBytes -= stream.context.responseBytes
            case .progress, .closed, .settings, .goAway: break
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
        if stream.isComplete { return serve(request, on: stream) }

        let isStreamed = !exchange(&stream.context.isInspected, with: true) && server.handler.streamsBody(of: request)
        guard isStreamed || request.headers["content-length"].flatMap({ Int($0) }) ?? 0 <= limits.bodyBytes else {
            return refuse(stream, .bodyTooLarge(limit: limits.bodyBytes))
        }
        if let refusal = server.admit(unfinished: request, &stream.context.reservation) {
            return send(refusal, on: stream)
        }
        if request.headers["expect"]?.lowercased() == "100-continue",
            !exchange(&stream.context.hasSentContinue, with: true)
        {
            session.sendContinue(on: stream)
        }
        if isStreamed { serveWhileArriving(request, on: stream) }
    }

    /// The stream's flow-control window is what bounds the buffer, so the connection's other streams go on.
    private func serveWhileArriving(_ head: Request, on stream: Stream) {
        var released = stream.body.count
        let incoming = BodyStream(clock: server.clock, timeout: server.limits.readTimeout) {
            [weak self, id = stream.id] count in
            self?.change { $0.releaseWindow(count - exchange(&released, with: 0), on: id) }
        }
        (stream.context.incoming, stream.context.startedAt, stream.holdsWindow) = (incoming, nil, true)
        passOnBody(of: stream)
        var request = head
        (request.body, request.incoming) = ([], incoming)
        serve(request, on: stream)
    }

    private func passOnBody(of stream: Stream) {
        stream.context.incoming?.append(exchange(&stream.body, with: []))
        if stream.isComplete { stream.context.incoming.take()?.finish() }
    }

    private func serve(_ request: Request, on stream: Stream) {
        // Resetting a stream frees its place but does not stop its handler, so handlers are counted apart.
        guard handlersRunning < max(2 * server.limits.streams, 2000) else { return refuse(stream, .overloaded) }
        handlersRunning += 1
        // Free the request's parts now. That costs more after the commit, when they have left the processor's cache.
        (stream.context.phase, stream.body, stream.headers, stream.path) = (.answering, [], [], "")
        stream.context.pending = server.serve(
            request, by: responder.map { ($0, stream.id) }, releasing: &stream.context.reservation
        ) {
            [self] response in
            handlersRunning -= 1
            stream.context.pending = nil
            if !stream.isClosed { send(response, on: stream) }
        }
    }

    private func refuse(_ stream: Stream, _ refusal: Refusal) {
        send(server.handler.response(for: refusal), on: stream)
    }

    /// The rest of a refused request is read and dropped, since some clients lose an answer that a reset follows.
    private func send(_ response: Response, on stream: Stream) {
        release(stream)
        if exchange(&stream.holdsWindow, with: false) { session.releaseWindow(1 << 20, on: stream.id) }
        (stream.context.phase, stream.discardsBody, stream.body, stream.headers) = (.answered, true, [], [])
        guard account(for: response.body, on: stream) else { return }

        headers.spell(response, date: server.date)
        stream.isOpenEnded = response.more != nil && stream.method != "HEAD"
        change { $0.respond(headers, body: stream.method == "HEAD" ? [] : response.body, on: stream) }
        if stream.isOpenEnded, let more = response.more { Task { await sendRest(from: more, on: stream) } }
    }

    private func sendRest(from more: @Loop () async throws -> [UInt8]?, on stream: Stream) async {
        while !isClosed, !stream.isClosed, stream.isOpenEnded {
            guard stream.unsent.isEmpty else {
                written = written ?? Signal()
                await written?.wait()
                continue
            }
            stream.context.startedAt = nil
            do {
                let piece = try await more()
                if !stream.isClosed, account(for: piece ?? [], on: stream) { change { $0.extend(stream, with: piece) } }
            } catch {
                return change { $0.reset(stream.id, .internalError) }
            }
        }
    }

    /// Counts what is about to wait for the client to read it. False when that has ended the connection.
    private func account(for bytes: [UInt8], on stream: Stream) -> Bool {
        lastActivity = server.clock.uptime
        (stream.context.startedAt, stream.context.unsentAtStart) = (lastActivity, bytes.count)
        unreadResponseBytes += bytes.count - exchange(&stream.context.responseBytes, with: bytes.count)
        if unreadResponseBytes > server.limits.unreadResponseBytes { end(.enhanceYourCalm) }
        return !connection.isFinishing
    }

    private func end(_ code: HTTP2ErrorCode) {
        session.terminate(code)
        if connection.writeFrames(of: session) { connection.finish() }
    }
}

extension HeaderBlock {
    fileprivate mutating func spell(_ response: Response, date: String) {
        removeAll()
        add(":status", String(response.status))
        add("date", date)
        for header in response.headers { add(header.name, header.value, isUnique: header.name.isSame(as: "location")) }
        guard response.status != 204, response.more == nil else { return }
        add("content-length", String(response.body.count))
    }
}
