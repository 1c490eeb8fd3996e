import Basics
import EventLoop
import HTTP
import JSON

/// Turns requests' JSON bodies into values: small ones on the loop, and the others on a worker, in bounded memory.
@Loop
final class BodyReader {
    /// Up to this many bytes, going to a worker and back would cost about as much as the reading.
    static let smallLimit: Int = 8 << 10
    /// Bodies up to this size have a queue of their own, so that none of them waits behind bodies of megabytes.
    private static let mediumLimit: Int = 256 << 10

    private let medium: BodyQueue = BodyQueue(name: "medium-bodies", memoryLimit: 16 << 20)
    private let large: BodyQueue = BodyQueue(name: "large-bodies", memoryLimit: 32 << 20)
    /// For the stored templates that bodies name.
    let templates = SharedMemory(limit: 16 << 20)

    /// Reads the body as JSON, whatever its `Content-Type` claims. `read` may run on another thread, so all the work
    /// that grows with the body belongs there. Other bodies may wait until `use` returns, so it must not wait for
    /// anything slower than the store. With `mayBeEmpty`, no body counts as an empty object. `growth` is how many
    /// bytes of JSON `read` adds from elsewhere.
    func read<Value: Sendable, Outcome>(
        _ call: Call, mayBeEmpty: Bool = false, growingBy growth: Int = 0,
        _ read: @escaping @Sendable (JSON) throws -> Value,
        use: @Loop (Value) async throws -> Outcome
    ) async throws -> Outcome {
        let body: [UInt8] = call.request.body
        if mayBeEmpty, body.isEmpty { return try await use(try read([:])) }
        try Self.checkEncoding(of: call)
        if body.count + growth <= Self.smallLimit {
            return try await use(try read(try JSON(parsing: normalizedUTF8(body))))
        }
        return try await (body.count + growth <= Self.mediumLimit ? medium : large).read(
            body, of: call.arguments.first ?? "", growingBy: growth, read, use: use)
    }

    /// Nil for a body that is too large to be read on the loop.
    func readIfSmall(_ call: Call) throws -> JSON? {
        try Self.checkEncoding(of: call)
        return call.request.body.count > Self.smallLimit ? nil : try JSON(parsing: normalizedUTF8(call.request.body))
    }

    private static func checkEncoding(of call: Call) throws(Problem) {
        if let encoding = call.request.headers["content-encoding"], encoding.lowercased() != "identity" {
            throw Problem(415, "unsupported_encoding", "Send the body uncompressed, without Content-Encoding.")
        }
    }
}
