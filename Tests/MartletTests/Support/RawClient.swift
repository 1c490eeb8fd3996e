import Basics
import EventLoop
import Networking

/// A TCP connection for saying exactly the bytes that a test wants.
@Loop
final class RawClient: ConnectionDelegate {
    let connection: Connection
    private(set) var heard: [UInt8] = []
    private(set) var isClosed = false
    private(set) var failure: NetworkError?
    private var change = Signal()

    init(to address: SocketAddress) async throws {
        let result = await withCheckedContinuation { continuation in
            _ = Dialer(to: HostAndPort(host: address.ip.description, port: address.port), clock: SystemClock()) {
                continuation.resume(returning: $0)
            }
        }
        connection = try Connection(result.get())
        connection.delegate = self
    }

    var text: String { String(utf8: heard) }

    func say(_ text: String) { say(Array(text.utf8)) }
    func say(_ bytes: [UInt8]) { connection.write { $0 += bytes } }

    /// Returns all that was heard once `isEnough` holds or the server has closed.
    @discardableResult
    func hear(until isEnough: (RawClient) -> Bool = { _ in false }) async -> String {
        let deadline = SystemClock().uptime + hangLimit
        while !isClosed, !isEnough(self), SystemClock().uptime < deadline {
            await change.wait(atMost: hangLimit, on: SystemClock())
        }
        return text
    }

    func received(_ bytes: ArraySlice<UInt8>) {
        heard += bytes
        exchange(&change, with: Signal()).raise()
    }

    func peerFinished() { connection.close() }
    func readyToWrite() {}

    func closed(_ error: NetworkError?) {
        (isClosed, failure) = (true, error)
        change.raise()
    }
}

/// Raw HTTP/2.
enum Frame {
    static let preface = Array("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".utf8) + make(type: 4)
    /// GET / over http, with the authority "x".
    static let requestHeaders: [UInt8] = [0x82, 0x86, 0x84, 0x01, 0x01, 0x78]

    static func make(type: UInt8, flags: UInt8 = 0, stream: Int = 0, _ payload: [UInt8] = []) -> [UInt8] {
        func bytes(_ value: Int, _ count: Int) -> [UInt8] {
            (0..<count).reversed().map { UInt8(truncatingIfNeeded: value >> (8 * $0)) }
        }
        return bytes(payload.count, 3) + [type, flags] + bytes(stream, 4) + payload
    }

    static func types(in bytes: [UInt8]) -> [UInt8] {
        var (types, start): ([UInt8], Int) = ([], 0)
        while start + 9 <= bytes.count {
            types.append(bytes[start + 3])
            start += 9 + bytes[start..<start + 3].reduce(0) { $0 << 8 | Int($1) }
        }
        return types
    }
}
