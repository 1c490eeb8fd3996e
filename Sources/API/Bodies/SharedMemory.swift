import EventLoop

/// Memory for which apps take turns. Each app's callers keep their order. The next starts only while the total is under the limit, so
/// the total passes the limit by one caller's share at most.
@Loop
final class SharedMemory {
    private struct Waiter {
        let size: Int
        let continuation: CheckedContinuation<Void, Never>
    }

    private let limit: Int
    private var inUse: Int = 0
    /// The waiting callers, in a line for each app. The gateway's limit on requests under way bounds their number.
    private var lines: [(app: String, waiters: ArraySlice<Waiter>)] = []

    init(limit: Int) { self.limit = limit }

    /// Waits for the app's turn. `release` must follow.
    func reserve(_ size: Int, for app: String) async {
        await withCheckedContinuation { continuation in
            let place: Int = lines.firstIndex { $0.app == app } ?? lines.count
            if place == lines.count { lines.append((app, [])) }
            lines[place].waiters.append(Waiter(size: size, continuation: continuation))
            startWaiters()
        }
    }

    func release(_ size: Int) {
        inUse -= size
        startWaiters()
    }

    private func startWaiters() {
        while inUse < limit, !lines.isEmpty {
            var line: (app: String, waiters: ArraySlice<Waiter>) = lines.removeFirst()
            let waiter: Waiter = line.waiters.removeFirst()
            if !line.waiters.isEmpty { lines.append(line) }
            inUse += waiter.size
            waiter.continuation.resume()
        }
    }
}
