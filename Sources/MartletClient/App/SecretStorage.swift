import Foundation

/// Somewhere private that outlasts the app's process. On Apple's systems, use `KeychainStorage`.
public protocol SecretStorage: Sendable {
    /// Nil only when nothing is stored. Storage that cannot be read just now must throw, or a second secret is made.
    func data(for name: String) throws -> Data?
    func set(_ data: Data, for name: String) throws
}

/// For tests and previews.
public final class MemoryStorage: SecretStorage {
    private let items: Locked<[String: Data]> = Locked([:])

    public init() {}

    public func data(for name: String) -> Data? { items.use { $0[name] } }
    public func set(_ data: Data, for name: String) { items.use { $0[name] = data } }
}

extension Data {
    static func randomSecret() -> Data { Data((0..<32).map { _ in UInt8.random(in: .min ... .max) }) }
}
