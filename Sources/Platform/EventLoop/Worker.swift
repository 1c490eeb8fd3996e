import Dispatch

/// Runs blocking calls off the loop, one at a time and in order.
package struct Worker: Sendable {
    private let queue: DispatchQueue

    package init(name: String) { queue = DispatchQueue(label: name) }

    package func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        try await withCheckedThrowingContinuation { continuation in
            queue.async { continuation.resume(with: Result(catching: work)) }
        }
    }

    /// Starts at once, where a new task would first wait for the loop's next turn.
    package func start<Value: Sendable>(
        _ work: @escaping @Sendable () -> Value, then finish: @escaping @Loop (Value) -> Void
    ) {
        queue.async {
            let value = work()
            Task { @Loop in finish(value) }
        }
    }
}
