import Foundation

/// `Mutex` needs iOS 18.
final class Locked<Value>: @unchecked Sendable {
    private let lock: NSLock = NSLock()
    private var value: Value

    init(_ value: Value) { self.value = value }

    func use<Result>(_ body: (inout Value) -> Result) -> Result {
        lock.lock()
        defer { lock.unlock() }
        return body(&value)
    }
}

/// `Task.sleep(for:)` needs iOS 16.
@Sendable
func sleepSeconds(_ seconds: TimeInterval) async throws {
    try await Task.sleep(nanoseconds: UInt64(min(max(0, seconds), 3600) * 1e9))
}
