import Basics
import CLinux
import Glibc

/// What a descriptor is watched for, or is ready for.
package struct Readiness: Equatable, Sendable {
    fileprivate let rawValue: UInt32

    fileprivate init(rawValue: UInt32) { self.rawValue = rawValue }

    package init(reading: Bool, writing: Bool) {
        rawValue = (reading ? EPOLLIN.rawValue : 0) | (writing ? EPOLLOUT.rawValue : 0)
    }

    package static var readable: Readiness { Readiness(reading: true, writing: false) }
    package static var writable: Readiness { Readiness(reading: false, writing: true) }

    package var isReadable: Bool { rawValue & EPOLLIN.rawValue != 0 }
    package var isWritable: Bool { rawValue & EPOLLOUT.rawValue != 0 }
    /// Reported whether or not it was asked for.
    package var isBroken: Bool { rawValue & (EPOLLERR.rawValue | EPOLLHUP.rawValue) != 0 }
}

/// A descriptor's place in the loop. Cancel it before closing the descriptor.
@Loop
package final class Watch {
    private let descriptor: Int32
    fileprivate var handler: (@Loop (Readiness) -> Void)?

    package var interest: Readiness {
        didSet {
            // Changing a descriptor that is in the set allocates nothing, so it does not fail.
            if interest != oldValue, handler != nil { try? control(EPOLL_CTL_MOD) }
        }
    }

    package init(_ descriptor: Int32, for interest: Readiness, handler: @escaping @Loop (Readiness) -> Void)
        throws(SystemError)
    {
        self.descriptor = descriptor
        self.interest = interest
        try control(EPOLL_CTL_ADD)
        self.handler = handler
        Reactor.shared.watches[descriptor] = self
    }

    package func cancel() {
        guard handler != nil else { return }
        handler = nil
        try? control(EPOLL_CTL_DEL)
        Reactor.shared.watches[descriptor] = nil
    }

    private func control(_ operation: Int32) throws(SystemError) {
        var event = epoll_event(events: interest.rawValue, data: epoll_data_t(fd: descriptor))
        let poller = Reactor.shared.poller
        try systemCall { epoll_ctl(poller, operation, descriptor, &event) }
    }
}

/// One level-triggered epoll set and the timers beside it.
@Loop
final class Reactor {
    static let shared: Reactor = Reactor()

    let poller: Int32 = epoll_create1(Int32(EPOLL_CLOEXEC))
    var watches: [Int32: Watch] = [:]
    var timers: TimerQueue = TimerQueue()
    var endOfTurn: [@Loop () -> Void] = []
    private let executor: LoopExecutor = .shared
    private var events: [epoll_event] = Array(repeating: epoll_event(), count: 256)

    private init() {
        var event = epoll_event(events: EPOLLIN.rawValue, data: epoll_data_t(fd: executor.wakeUp))
        precondition(epoll_ctl(poller, EPOLL_CTL_ADD, executor.wakeUp, &event) == 0, "cannot start the event loop")
    }

    func turn() {
        let count = max(0, Int(epoll_wait(poller, &events, 256, timeout)))
        // Looked up first: a handler may close a descriptor whose number a new socket then takes.
        let ready = events[..<count].map { (watch: watches[$0.data.fd], event: $0) }
        var callbacks: [@Loop () -> Void] = []
        for (watch, event) in ready {
            if event.data.fd == executor.wakeUp { callbacks = executor.emptyInbox() }
            watch?.handler?(Readiness(rawValue: event.events))
        }
        let now = SystemClock().uptime
        while let timer = timers.popFirst(dueBy: now) { timer.fire() }
        for callback in callbacks { callback() }
        executor.runJobs()
        for work in exchange(&endOfTurn, with: []) { work() }
    }

    private var timeout: Int32 {
        guard !executor.hasJobs, endOfTurn.isEmpty else { return 0 }
        guard let deadline = timers.nextDeadline else { return -1 }
        return Int32(clamping: max(0, (deadline - SystemClock().uptime).milliseconds))
    }
}
