import Synchronization

/// Holds a large value that the loop and a worker share. Whichever thread lets go of a value last also frees it,
/// which takes about as long as building it did. With the value in a slot, the worker can `take` it and be that thread.
final class Slot<Value: Sendable>: Sendable {
    private let content: Mutex<Value?>

    init(_ value: consuming Value? = nil) { content = Mutex(value) }

    func fill(with value: Value) { content.withLock { $0 = value } }
    func take() -> Value? { content.withLock { $0.take() } }
}
