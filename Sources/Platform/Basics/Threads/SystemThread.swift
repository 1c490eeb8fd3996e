import CLinux
import Glibc

/// Starts the threads that the process keeps for itself, outside any shared pool.
package enum SystemThread {
    private final class Body {
        let name: String
        let run: @Sendable () -> Void

        init(name: String, run: @escaping @Sendable () -> Void) {
            self.name = name
            self.run = run
        }
    }

    /// The thread ends when `run` returns. It throws when the system allows no more threads.
    package static func start(name: String, _ run: @escaping @Sendable () -> Void) throws(SystemError) {
        // The new thread releases the body.
        let body = Unmanaged.passRetained(Body(name: name, run: run))
        var thread = pthread_t()
        let failure = pthread_create(&thread, nil, { SystemThread.enter($0) }, body.toOpaque())
        guard failure == 0 else {
            body.release()
            throw SystemError(code: failure)
        }
        pthread_detach(thread)
    }

    private static func enter(_ pointer: UnsafeMutableRawPointer?) -> UnsafeMutableRawPointer? {
        guard let body = pointer.map({ Unmanaged<Body>.fromOpaque($0).takeRetainedValue() }) else { return nil }
        // Linux keeps 15 bytes of a name. It only helps `top` and debuggers, so a failure does not matter.
        pthread_setname_np(pthread_self(), String(utf8: body.name.utf8.prefix(15)))
        body.run()
        return nil
    }
}
