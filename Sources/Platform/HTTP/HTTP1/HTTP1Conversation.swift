import Basics
import EventLoop
import Networking

/// Serves HTTP/1.1 on one connection, a request at a time, so that pipelined answers keep their order.
@Loop
final class HTTP1Conversation: Conversation {
    private enum State { case reading, answering, over }

    /// A longer body is given to the connection a piece at a time, so that no turn of the loop copies and encrypts it all.
    private static let pieceLength: Int = Connection.congestionMark

    private let server: Server
    private let connection: Connection
    private let peer: IPAddress
    private var parser: RequestParser
    private var state: State = .reading
    private var head: RequestHead?
    private var body: [UInt8] = []
    private var incoming: BodyStream?
    private var writable: Signal?
    private var reservation: Reservation = Reservation()
    /// When the first byte of the request being read came.
    private var startedAt: TimeSpan?
    private var idleSince: TimeSpan
    private var lastOpening: (status: Int, date: String, bytes: [UInt8]) = (0, "", [])
    private var isLastRequest: Bool = false
    private var pending: (any PendingResponse)?
    private var hasPeerFinished: Bool = false

    init(server: Server, connection: Connection, peer: IPAddress, openedAt: TimeSpan) {
        self.server = server
        self.connection = connection
        self.peer = peer
        parser = RequestParser(headerLimit: server.limits.headerBytes)
        (startedAt, idleSince) = (openedAt, openedAt)
    }

    func received(_ bytes: ArraySlice<UInt8>) {
        parser.feed(bytes)
        advance()
    }

    func peerFinished() {
        hasPeerFinished = true
        pending?.clientLeft()
        advance()
    }

    func readyToWrite() {
        writable.take()?.raise()
        if connection.isReadingPaused || parser.unreadCount > 0 { advance() }
    }

    func closed(_ error: NetworkError?) {
        pending.take()?.clientLeft()
        end()
    }

    func checkDeadlines(now: TimeSpan) {
        guard state == .reading, incoming == nil else { return }
        if let startedAt {
            if now - startedAt >= server.limits.readTimeout { refuse(.timedOut(after: server.limits.readTimeout)) }
        } else if now - idleSince >= server.limits.idleTimeout {
            end()
        }
    }

    func finishGracefully() {
        isLastRequest = true
        if state == .reading, parser.isBetweenRequests { end() }
    }

    private func advance() {
        do {
            while state == .reading, !connection.isCongested, incoming?.isFull != true, let event = try parser.next() {
                handle(event)
            }
        } catch {
            refuse(error)
        }
        // Pipelined requests wait in the kernel, not here.
        connection.isReadingPaused = state != .over && parser.unreadCount > server.limits.headerBytes
        guard state == .reading, !connection.isCongested, incoming?.isFull != true else { return }
        if hasPeerFinished { return end() }
        if !parser.isBetweenRequests { startedAt = startedAt ?? server.clock.uptime }
        if case .some = head, incoming == nil { admit() }
    }

    private func handle(_ event: RequestParser.Event) {
        switch event {
        case .head(let head):
            self.head = head
            let isStreamed = head.contentLength ?? .max > 64 << 10 && request.map(server.handler.streamsBody) == true
            guard isStreamed || head.contentLength ?? 0 <= server.limits.bodyBytes else {
                return refuse(.bodyTooLarge(limit: server.limits.bodyBytes))
            }
            guard isStreamed || head.expectsContinue, admit() else { return }
            if head.expectsContinue { connection.write { $0.append(literal: "HTTP/1.1 100 Continue\r\n\r\n") } }
            guard isStreamed else { return }
            incoming = BodyStream(clock: server.clock, timeout: server.limits.readTimeout) { [weak self] _ in
                self?.advance()
            }
            serve()
        case .body(let piece):
            if let incoming { return incoming.append(piece) }
            guard body.count + piece.count <= server.limits.bodyBytes else {
                return refuse(.bodyTooLarge(limit: server.limits.bodyBytes))
            }
            body += piece
        case .end:
            if let incoming = incoming.take() { incoming.finish() } else { serve() }
            (state, body, startedAt) = (.answering, [], nil)
        }
    }

    private func serve() {
        guard let request else { return }
        pending = server.serve(request, releasing: &reservation) { [self] response in
            pending = nil
            guard state != .over else { return }
            if incoming != nil { isLastRequest = true }  // The rest of its body would be read as a request.
            send(response)
            advance()
        }
    }

    private var request: Request? {
        guard let head else { return nil }
        var request = Request(method: head.method, target: head.target, headers: head.headers, body: body)
        (request.peer, request.incoming) = (peer, incoming)
        return request
    }

    @discardableResult
    private func admit() -> Bool {
        guard let request, let refusal = server.admit(unfinished: request, &reservation) else { return true }
        isLastRequest = true
        send(refusal)
        return false
    }

    func refuse(_ refusal: Refusal) {
        isLastRequest = true
        send(server.handler.response(for: refusal))
    }

    private func send(_ response: Response) {
        let head = head.take()
        // HTTP/1.0 has no chunks, so there the end of the connection ends the body.
        let isChunked = response.more != nil && head?.isHTTP10 == false
        let keepsAlive = !isLastRequest && head?.keepsAlive == true && (isChunked || response.more == nil)
        let isInPieces: Bool = response.more != nil || response.body.count > Self.pieceLength
        let opening: [UInt8] = opening(status: response.status)
        connection.write { bytes in
            bytes += opening
            func line(_ name: String, _ value: String) {
                bytes.append(literal: "\r\n")
                bytes.append(text: name)
                bytes.append(literal: ": ")
                bytes.append(headerValue: value)
            }
            for header in response.headers { line(header.name, header.value) }
            if isChunked { line("transfer-encoding", "chunked") }
            if response.status != 204, response.more == nil { line("content-length", String(response.body.count)) }
            if !keepsAlive || head?.isHTTP10 == true { line("connection", keepsAlive ? "keep-alive" : "close") }
            bytes.append(literal: "\r\n\r\n")
            if head?.method != "HEAD", !isInPieces { bytes += response.body }
        }
        guard isInPieces, head?.method != "HEAD" else { return finishAnswer(keepsAlive: keepsAlive) }
        state = .answering
        connection.resetsIfCutShort = response.more != nil && !isChunked
        Task {
            do { try await streamBody(of: response, isChunked: isChunked) } catch { return connection.close() }
            guard state == .answering else { return }
            finishAnswer(keepsAlive: keepsAlive && !isLastRequest)
            advance()
        }
    }

    /// The status line and the `date` header. They are cached, since most answers have the same as the answer before.
    private func opening(status: Int) -> [UInt8] {
        let date: String = server.date
        if lastOpening.status != status || lastOpening.date != date {
            lastOpening = (
                status, date, Array("HTTP/1.1 \(status) \(Response.title(of: status))\r\ndate: \(date)".utf8)
            )
        }
        return lastOpening.bytes
    }

    private func streamBody(of response: Response, isChunked: Bool) async throws {
        var unsent: ArraySlice<UInt8>? = response.body[...]
        while let rest = unsent, state == .answering {
            let piece: ArraySlice<UInt8> = rest.prefix(Self.pieceLength)
            connection.write { bytes in
                let isFramed: Bool = isChunked && !piece.isEmpty
                if isFramed { bytes.append(text: String(piece.count, radix: 16) + "\r\n") }
                bytes += piece
                if isFramed { bytes.append(literal: "\r\n") }
            }
            while connection.isCongested, state == .answering {
                writable = Signal()
                await writable?.wait()
            }
            unsent = piece.count < rest.count ? rest.dropFirst(piece.count) : try await response.more?()?[...]
        }
        if isChunked { connection.write { $0.append(literal: "0\r\n\r\n") } }
    }

    private func finishAnswer(keepsAlive: Bool) {
        (state, idleSince) = (.reading, server.clock.uptime)
        if !keepsAlive { end() }
    }

    private func end() {
        (state, body) = (.over, [])
        incoming.take()?.finish(.failure(.cutOff))
        writable.take()?.raise()
        server.release(&reservation)
        connection.finish()
    }
}

extension [UInt8] {
    /// Control characters become spaces, so that no value can start a header of its own.
    mutating func append(headerValue value: String) {
        guard value.utf8.span.contains(where: \.isControl) else { return append(text: value) }
        self += value.utf8.map { $0.isControl ? .ascii(" ") : $0 }
    }
}
