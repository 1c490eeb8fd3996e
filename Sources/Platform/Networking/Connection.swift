import Basics
import EventLoop

@Loop
package protocol ConnectionDelegate: AnyObject {
    /// The bytes are plaintext, in a buffer that is used again: copy what must last.
    func received(_ bytes: ArraySlice<UInt8>)
    /// The peer will send nothing more, though it may still be reading.
    func peerFinished()
    /// Called when the delegate should `write` what has gathered in this turn, and again when congestion ends.
    func readyToWrite()
    /// Called exactly once.
    func closed(_ error: NetworkError?)
}

/// A TCP connection, with or without TLS. What is written in one turn of the loop leaves in one system call.
@Loop
package final class Connection {
    private enum State { case open, flushingToFinish, finished, closed }

    /// With this much unsent, the delegate is asked for no more and nothing is read, which bounds a slow reader.
    package static let congestionMark: Int = 256 << 10
    private static var socketBuffer: [UInt8] = Array(repeating: 0, count: 64 << 10)
    private static var plaintextBuffer: [UInt8] = Array(repeating: 0, count: 64 << 10)

    /// Held until the connection closes.
    package var delegate: (any ConnectionDelegate)?
    /// Goes up whenever the peer takes some output, so that a stalled reader can be told from a slow one.
    package private(set) var bytesSent: Int = 0
    package var isFinishing: Bool { state != .open }
    package var isReadingPaused: Bool = false { didSet { if isReadingPaused != oldValue { updateInterest() } } }
    /// While set, any end but a completed `finish` resets the connection, so that the peer cannot take it for the end of the output.
    package var resetsIfCutShort: Bool = false {
        didSet { if resetsIfCutShort != oldValue, state != .closed { socket.setResetsOnClose(resetsIfCutShort) } }
    }

    private let socket: Socket
    private var watch: Watch?
    private var tls: TLSSession?
    private var state: State = .open
    private var hasPeerFinished: Bool = false
    private var isFlushScheduled: Bool = false
    private var plaintext: [UInt8] = []
    private var unsent: [UInt8] = []

    /// Takes over the socket, even when it throws.
    package init(_ socket: Socket) throws(NetworkError) {
        self.socket = socket
        do { watch = try Watch(socket.descriptor, for: .readable) { self.handle($0) } } catch {
            socket.close()
            throw NetworkError(.broken, error.description)
        }
    }

    package var unsentCount: Int { unsent.count + plaintext.count }
    package var isCongested: Bool { unsentCount >= Self.congestionMark }

    /// All that follows goes through `session`. `received` is what has already come of its handshake.
    package func startTLS(_ session: TLSSession, received: ArraySlice<UInt8> = []) {
        tls = session
        deliver(received)
        scheduleFlush()
    }

    /// Gives back the memory that a burst took. It is worth calling now and then, not at every turn.
    package func shrink() { tls?.shrink() }

    package func write(_ fill: (inout [UInt8]) -> Void) {
        guard state == .open else { return }
        fill(&plaintext)
        scheduleFlush()
    }

    package func scheduleFlush() {
        guard !isFlushScheduled, state != .closed else { return }
        isFlushScheduled = true
        Loop.atEndOfTurn { self.flush() }
    }

    /// Sends what is left, then reads and drops input until the peer closes. Closing at once would reset the
    /// connection, and the peer could lose the last answer. The owner must `close` a peer that takes too long.
    package func finish() {
        guard state == .open else { return }
        state = .flushingToFinish
        isReadingPaused = false
        scheduleFlush()
    }

    package func close(_ error: NetworkError? = nil) {
        guard state != .closed else { return }
        state = .closed
        watch?.cancel()
        socket.close()
        (plaintext, unsent) = ([], [])
        delegate.take()?.closed(error)
    }

    private func handle(_ readiness: Readiness) {
        if readiness.isWritable { scheduleFlush() }
        if readiness.isReadable {
            read()
        } else if readiness.isBroken {
            close(NetworkError(.broken, socket.pendingError?.description ?? "the peer closed the connection"))
        }
    }

    /// One read a turn, so that no peer can crowd out the others.
    private func read() {
        do {
            let count = try socket.read(into: &Self.socketBuffer)
            if count == 0 { notePeerFinished() } else if state == .open { deliver(Self.socketBuffer[..<count]) }
        } catch {
            if !error.wouldBlock { close(NetworkError(.broken, error.description)) }
        }
    }

    private func deliver(_ bytes: ArraySlice<UInt8>) {
        guard let tls else { return delegate?.received(bytes) ?? () }
        tls.receive(bytes)
        do {
            while state == .open, case let count = try tls.read(into: &Self.plaintextBuffer), count > 0 {
                delegate?.received(Self.plaintextBuffer[..<count])
            }
            if tls.peerHasFinished { notePeerFinished() }
            scheduleFlush()  // The handshake may have something to say.
        } catch {
            tls.moveCiphertext(to: &unsent)  // The alert that tells the peer why.
            if state != .closed { _ = try? socket.write(unsent[...]) }
            close(error)
        }
    }

    private func notePeerFinished() {
        guard !hasPeerFinished else { return }
        hasPeerFinished = true
        if state == .finished { return close() }
        if state == .open { delegate?.peerFinished() }
        updateInterest()
    }

    private func flush() {
        if state == .open, !isCongested { delegate?.readyToWrite() }
        isFlushScheduled = false
        guard state != .closed else { return }
        let wasCongested = isCongested
        do {
            try encrypt()
            try sendUnsent()
        } catch {
            return close(error)
        }
        if state == .flushingToFinish, unsent.isEmpty {
            resetsIfCutShort = false
            if hasPeerFinished { return close() }
            socket.finishWriting()
            state = .finished
        }
        if wasCongested, !isCongested { scheduleFlush() }
        updateInterest()
    }

    private func encrypt() throws(NetworkError) {
        guard let tls else {
            if unsent.isEmpty { swap(&unsent, &plaintext) } else { unsent += plaintext }
            return Self.empty(&plaintext)
        }
        if tls.isEstablished, !plaintext.isEmpty {
            try tls.write(plaintext)
            Self.empty(&plaintext)
        }
        if state == .flushingToFinish { tls.finishWriting() }
        tls.moveCiphertext(to: &unsent)
    }

    private func sendUnsent() throws(NetworkError) {
        guard !unsent.isEmpty else { return }
        do {
            let count = try socket.write(unsent[...])
            bytesSent &+= count
            if count == unsent.count { Self.empty(&unsent) } else { unsent.removeFirst(count) }
        } catch {
            if !error.wouldBlock { throw NetworkError(.broken, error.description) }
        }
    }

    /// Keeps a small buffer for the next turn, but lets no idle connection sit on a large one.
    private static func empty(_ buffer: inout [UInt8]) { buffer.removeAll(keepingCapacity: buffer.capacity <= 4096) }

    private func updateInterest() {
        let reads = !hasPeerFinished && !isReadingPaused && !isCongested
        watch?.interest = Readiness(reading: reads, writing: !unsent.isEmpty)
    }
}
