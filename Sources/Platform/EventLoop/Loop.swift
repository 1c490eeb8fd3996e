/// The one thread on which sockets, handlers and the dispatcher run. Its executor is the epoll loop itself, so
/// `async` code marked `@Loop` needs no lock and no thread switch. Nothing on it may block: see `Worker`.
///
/// Each turn reads from the sockets that are ready, fires timers, runs tasks, and then does the end-of-turn work.
@globalActor
package actor Loop {
    package static let shared: Loop = Loop()

    package nonisolated var unownedExecutor: UnownedSerialExecutor { LoopExecutor.shared.asUnownedSerialExecutor() }

    /// Hands work to the loop from any thread. It costs less than a task, and runs before the next turn's tasks.
    package static func schedule(_ work: @escaping @Loop () -> Void) { LoopExecutor.shared.enqueue(callback: work) }

    /// Defers work until the turn's tasks have run, so that one write or one commit serves them all.
    @Loop
    package static func atEndOfTurn(_ work: @escaping @Loop () -> Void) { Reactor.shared.endOfTurn.append(work) }
}
