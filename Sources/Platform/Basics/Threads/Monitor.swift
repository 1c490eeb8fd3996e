import Glibc

/// State behind a lock, with a condition variable on which threads can wait for it to change.
package final class Monitor<State>: @unchecked Sendable {
    private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    private let changed: UnsafeMutablePointer<pthread_cond_t> = .allocate(capacity: 1)
    private var state: State

    package init(_ state: sending State) {
        self.state = state
        pthread_mutex_init(mutex, nil)
        var attributes = pthread_condattr_t()
        pthread_condattr_init(&attributes)
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)
        pthread_cond_init(changed, &attributes)
        pthread_condattr_destroy(&attributes)
    }

    deinit {
        pthread_cond_destroy(changed)
        pthread_mutex_destroy(mutex)
        changed.deallocate()
        mutex.deallocate()
    }

    /// Changes the state and wakes the threads that wait. When none does, it makes no system call.
    package func update<Value, Failure>(_ change: (inout State) throws(Failure) -> Value) throws(Failure) -> Value {
        pthread_mutex_lock(mutex)
        defer {
            // Unlocking comes first, so that a woken thread does not run straight into the lock.
            pthread_mutex_unlock(mutex)
            pthread_cond_broadcast(changed)
        }
        return try change(&state)
    }

    /// Blocks until `isReady` holds, and then runs `take` under the same lock. What `take` changes wakes nobody.
    package func wait<Value>(until isReady: (State) -> Bool, then take: (inout State) -> Value) -> Value {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        while !isReady(state) { pthread_cond_wait(changed, mutex) }
        return take(&state)
    }

    /// Blocks until `isReady` holds or the time is up, and returns whether it holds.
    package func wait(atMost limit: TimeSpan, until isReady: (State) -> Bool) -> Bool {
        var deadline = timespec()
        clock_gettime(CLOCK_MONOTONIC, &deadline)
        let nanoseconds = deadline.tv_nsec + limit.milliseconds % 1000 * 1_000_000
        deadline.tv_sec += limit.wholeSeconds + nanoseconds / 1_000_000_000
        deadline.tv_nsec = nanoseconds % 1_000_000_000
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        while !isReady(state), pthread_cond_timedwait(changed, mutex, &deadline) == 0 {}
        return isReady(state)
    }
}
