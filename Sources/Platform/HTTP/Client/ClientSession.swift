import Networking

/// The protocol that a client's connection speaks. It takes and yields bytes, and tells of them in events.
protocol ClientSession: AnyObject {
    var streams: [Int32: HTTP2Stream] { get }
    var peerStreamLimit: Int { get }
    var isOver: Bool { get }
    var canPing: Bool { get }

    /// False when the session can start no more streams.
    func request(_ headers: HeaderBlock, body: [UInt8], on stream: HTTP2Stream) -> Bool
    func receive(_ bytes: ArraySlice<UInt8>) throws(NetworkError)
    /// The server will send nothing more.
    func receiveEnd()
    func produce(into output: inout [UInt8], limit: Int) throws(NetworkError)
    func takeEvents() -> [HTTP2Session.Event]
    func reset(_ id: Int32, _ code: HTTP2ErrorCode)
    func ping()
    func terminate(_ code: HTTP2ErrorCode)
}

extension HTTP2Session: ClientSession {
    var canPing: Bool { true }

    func receiveEnd() {}
}
