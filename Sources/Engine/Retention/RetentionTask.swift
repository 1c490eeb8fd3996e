import Basics
import EventLoop

/// Has the engine remove what has outlived the retention and retire stale devices, about once a minute. Of several nodes,
/// only the leader does.
@Loop
package final class RetentionTask {
    private let engine: Engine
    private let clock: any Clock
    private let logger: Logger
    private let alarm: Alarm
    private var retention: TimeSpan?
    private var auditRetention: TimeSpan = .zero
    private var isRunning: Bool = false

    package init(engine: Engine, clock: any Clock, logger: Logger) {
        self.engine = engine
        self.clock = clock
        self.logger = logger
        alarm = Alarm(clock: clock)
    }

    package func keep(for retention: TimeSpan, audit auditRetention: TimeSpan) {
        self.retention = retention
        self.auditRetention = auditRetention
        alarm.cancel()
        schedulePass()
    }

    package func stop() {
        retention = nil
        alarm.cancel()
    }

    private func schedulePass() {
        guard let retention, !isRunning else { return }
        let wait: TimeSpan = min(.minutes(1), max(.milliseconds(100), .milliseconds(retention.milliseconds / 2)))
        alarm.ring(by: clock.uptime + wait) { [self] in
            guard engine.storage.isLeader else { return schedulePass() }
            isRunning = true
            Task {
                do {
                    try await engine.removeExpired(
                        before: engine.retentionTime - retention, auditCutoff: engine.retentionTime - auditRetention)
                    try await engine.retireStaleDevices()
                } catch {
                    if self.retention != nil {
                        logger.warning("retention stopped, and will go on at its next pass", ["cause": "\(error)"])
                    }
                }
                isRunning = false
                schedulePass()
            }
        }
    }
}
