import Basics

@Loop
package final class Timer {
    /// An uptime.
    package let deadline: TimeSpan
    fileprivate var work: (@Loop () -> Void)?

    fileprivate init(deadline: TimeSpan, work: @escaping @Loop () -> Void) {
        self.deadline = deadline
        self.work = work
    }

    package func cancel() { work = nil }
    package func fire() { work.take()?() }
}

/// A binary heap of timers, the earliest first.
@Loop
package struct TimerQueue {
    private var heap: [Timer] = []
    private var purgeAt: Int = 64

    package init() {}

    package var nextDeadline: TimeSpan? { heap.first?.deadline }

    package mutating func add(at deadline: TimeSpan, _ work: @escaping @Loop () -> Void) -> Timer {
        if heap.count >= purgeAt { purgeCancelled() }
        let timer = Timer(deadline: deadline, work: work)
        var index = heap.count
        heap.append(timer)
        while index > 0, heap[(index - 1) / 2].deadline > deadline {
            heap.swapAt(index, (index - 1) / 2)
            index = (index - 1) / 2
        }
        return timer
    }

    package mutating func popFirst(dueBy now: TimeSpan) -> Timer? {
        guard let first = heap.first, first.deadline <= now else { return nil }
        heap.swapAt(0, heap.count - 1)
        heap.removeLast()
        var index = 0
        while case var child = 2 * index + 1, child < heap.count {
            if child + 1 < heap.count, heap[child + 1].deadline < heap[child].deadline { child += 1 }
            guard heap[child].deadline < heap[index].deadline else { break }
            heap.swapAt(index, child)
            index = child
        }
        return first
    }

    /// Cancelled timers stay until their deadline unless they come to outnumber the rest. A sorted array is a heap.
    private mutating func purgeCancelled() {
        heap = heap.filter { $0.work != nil }.sorted { $0.deadline < $1.deadline }
        purgeAt = max(64, 2 * heap.count)
    }
}
