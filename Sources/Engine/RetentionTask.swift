import Basics
import EventLoop
import Model

/// Has the store remove what has outlived the retention, one small commit after another.
@Loop
package final class RetentionTask {
    private let store: any Store
    private let clock: any Clock
    private let alarm: Alarm
    private var retention: TimeSpan?
    private var isSweeping: Bool = false

    package init(store: any Store, clock: any Clock) {
        self.store = store
        self.clock = clock
        alarm = Alarm(clock: clock)
    }

    /// Nil stops it.
    package func keep(for retention: TimeSpan?) {
        self.retention = retention
        alarm.cancel()
        scheduleSweep()
    }

    private func scheduleSweep() {
        guard let retention, !isSweeping else { return }
        alarm.ring(
            by: clock.uptime + min(.minutes(1), max(.milliseconds(100), .milliseconds(retention.milliseconds / 2)))
        ) { [self] in
            isSweeping = true
            Task {
                // A failure has been logged by the store, and the next sweep takes up the work.
                while let retention = self.retention,
                    (try? await store.prune(before: clock.now - retention, now: clock.now)) == true
                {}
                isSweeping = false
                scheduleSweep()
            }
        }
    }
}
