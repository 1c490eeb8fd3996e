import Basics
import EventLoop

/// Logs the jumps of the wall clock, keeps the stored `ClockMark`, and has the engine rewind when a clock has gone back.
@Loop
package final class ClockTask {
    private static let markInterval: TimeSpan = .minutes(1)

    private let engine: Engine
    private let clock: any Clock
    private let logger: Logger
    private let alarm: Alarm
    private var faults: FaultLog
    /// An uptime.
    private var nextMark: TimeSpan = .zero
    private var isBusy: Bool = false
    private var hasGoneBack: Bool = false
    /// The uptime since which the mark has been ahead of a clock that may itself be wrong.
    private var behindSince: TimeSpan?

    package init(engine: Engine, clock: any Clock, logger: Logger) {
        self.engine = engine
        self.clock = clock
        self.logger = logger
        alarm = Alarm(clock: clock)
        faults = FaultLog("cannot check the stored times against the clock, and will try again", to: logger)
    }

    /// To call before retention begins.
    package func readMark() async throws {
        let mark: ClockMark? = try await engine.write(for: Line.gateway) { try $0.storage.clockMark().get() }
        if let gap = mark?.gap(until: clock.now), gap > .zero {
            logger.info(
                "by the clock it has been stopped for a while; retention counts that time an hour from now",
                ["seconds": "\(gap.wholeSeconds)"])
            engine.doubt(downtime: gap)
        }
        // An earlier format kept no mark, and may hold times that need it.
        hasGoneBack = mark == nil
        engine.commits.clockJumped = { [weak self] in self?.note(jump: $0) }
    }

    /// To call once the engine knows its apps.
    package func start() { tick() }

    package func stop() {
        engine.commits.clockJumped = { _ in }
        alarm.cancel()
    }

    /// The work waits for the next tick, by when the commits that went by the old time have ended.
    private func note(jump step: TimeSpan) {
        logger.warning(
            step > .zero
                ? "the clock has jumped forward; nothing expires on that account for an hour"
                : "the clock has jumped back",
            ["seconds": "\(abs(step.wholeSeconds))"])
        hasGoneBack = hasGoneBack || step < .zero
        nextMark = clock.uptime + .milliseconds(step < .zero ? 500 : 0)
    }

    private func tick() {
        alarm.ring(by: clock.uptime + .milliseconds(500)) { [weak self] in self?.tick() }
        _ = engine.commits.readClock()
        guard !isBusy, clock.uptime >= nextMark else { return }
        isBusy = true
        nextMark = clock.uptime + Self.markInterval
        let wentBack: Bool = exchange(&hasGoneBack, with: false)
        Task {
            do { try await keepMark(hasGoneBack: wentBack) } catch {
                hasGoneBack = hasGoneBack || wentBack
                if engine.isRunning { faults.note(error, now: clock.now) }
            }
            isBusy = false
        }
    }

    /// The mark comes down only once the rewinding is done, so a crash meanwhile leaves it to the next start.
    private func keepMark(hasGoneBack: Bool) async throws {
        let mark: ClockMark? = try await engine.write(for: Line.gateway) { try $0.storage.clockMark().get() }
        let isAhead: Bool = mark?.isAhead(of: clock.now) == true
        if hasGoneBack || isAhead {
            let since: TimeSpan? = behindSince
            behindSince = since ?? clock.uptime
            let isCertain: Bool =
                mark?.explainsReturn(to: clock.now) != false
                || clock.uptime - (since ?? clock.uptime) >= ClockWatch.probation
            if isAhead, !hasGoneBack, since == nil {
                logger.warning(
                    "the database was written by a clock that is ahead of this one",
                    ["its_time": "\(mark?.latest ?? clock.now)"])
            }
            if isCertain || hasGoneBack || since == nil { try await engine.rewind(isCertain: isCertain) }
            guard isCertain else { return }
        }
        behindSince = nil
        let own = ClockMark(latest: clock.now, trusted: engine.retentionTime)
        try await engine.write(for: Line.gateway) { try $0.storage.save(own) }
    }
}
