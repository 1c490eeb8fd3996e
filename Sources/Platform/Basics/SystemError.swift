import Glibc

/// A failed system call.
@usableFromInline
package struct SystemError: Error, CustomStringConvertible {
    package let code: Int32

    @usableFromInline
    package init(code: Int32) { self.code = code }

    @usableFromInline
    package var description: String { String(cString: strerror(code)) }
    package var wouldBlock: Bool { code == EAGAIN }
}

/// Runs a call that answers -1 and sets `errno` when it fails, again for as long as a signal interrupts it.
@discardableResult
@inlinable
package func systemCall<Value: SignedInteger>(_ call: () -> Value) throws(SystemError) -> Value {
    while true {
        let result = call()
        if result != -1 { return result }
        if errno != EINTR { throw SystemError(code: errno) }
    }
}
