import Basics

/// Something that happens once, and that tasks can wait for.
@Loop
package final class Signal {
    package private(set) var isRaised: Bool = false
    private var waiting: [CheckedContinuation<Void, Never>] = []

    package init() {}

    package func raise() {
        isRaised = true
        for continuation in exchange(&waiting, with: []) { continuation.resume() }
    }

    package func wait() async {
        if !isRaised { await withCheckedContinuation { waiting.append($0) } }
    }

    /// Raises the signal itself when the time is up.
    package func wait(atMost limit: TimeSpan, on clock: any Clock) async {
        let timer = clock.after(limit) { self.raise() }
        await wait()
        timer.cancel()
    }
}
