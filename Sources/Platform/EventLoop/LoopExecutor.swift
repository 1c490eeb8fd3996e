import CLinux
import Glibc
import Synchronization

/// Runs `@Loop` tasks on the loop's thread, which starts with the first task and lasts as long as the process.
final class LoopExecutor: SerialExecutor, @unchecked Sendable {
    static let shared: LoopExecutor = LoopExecutor()

    /// Readable when another thread has queued a job.
    let wakeUp: Int32 = eventfd(0, Int32(EFD_NONBLOCK | EFD_CLOEXEC))
    private let thread: Atomic<pthread_t> = Atomic(0)
    private let fromOtherThreads: Mutex<[UnownedJob]> = Mutex([])
    /// Touched by the loop's thread only.
    private var jobs: [UnownedJob] = []

    private init() {
        var thread = pthread_t()
        let failure = pthread_create(&thread, nil, { _ in LoopExecutor.shared.run() }, nil)
        precondition(failure == 0 && wakeUp >= 0, "cannot start the event loop")
    }

    var hasJobs: Bool { !jobs.isEmpty }

    func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        if isOnLoop { return jobs.append(job) }
        let isFirst = fromOtherThreads.withLock { waiting in
            waiting.append(job)
            return waiting.count == 1
        }
        if isFirst { eventfd_write(wakeUp, 1) }
    }

    func isIsolatingCurrentContext() -> Bool? { isOnLoop }
    func checkIsolated() { precondition(isOnLoop, "not on the event loop") }

    func collectJobsFromOtherThreads() {
        var count: eventfd_t = 0
        eventfd_read(wakeUp, &count)
        jobs += fromOtherThreads.withLock { exchange(&$0, with: []) }
    }

    /// Also runs the jobs that these start, for a few rounds: more would let a busy task starve the sockets.
    func runJobs() {
        for _ in 0..<4 where hasJobs {
            for job in exchange(&jobs, with: []) { job.runSynchronously(on: asUnownedSerialExecutor()) }
        }
    }

    private var isOnLoop: Bool { thread.load(ordering: .relaxed) == pthread_self() }

    private func run() -> UnsafeMutableRawPointer? {
        thread.store(pthread_self(), ordering: .relaxed)
        // This thread is the actor's executor, which the compiler cannot see; the cast drops only the annotation.
        let turn: @Loop () -> Void = { Reactor.shared.turn() }
        let turnOnThisThread = unsafeBitCast(turn, to: (() -> Void).self)
        while true { turnOnThisThread() }
    }
}
