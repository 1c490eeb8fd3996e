import Basics

/// Blocks threads until a test opens it. It gives up after `hangLimit`.
final class Gate: Sendable {
    private let isOpen = Monitor(false)

    func open() { isOpen.update { $0 = true } }

    @discardableResult
    func wait() -> Bool { isOpen.wait(atMost: hangLimit) { $0 } }
}
