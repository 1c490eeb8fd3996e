import Basics
import EventLoop
import Model

/// Moves pushes from the engine to the providers, and their outcomes back.
///
/// Each tier of each app has one `DispatchRound` under way at a time, which records what has been answered and claims what can be
/// sent next. Since little is claimed without recording, a crash can repeat only about two rounds of streams.
@Loop
package final class Dispatcher {
    package var healthChanged: @Loop (Health) -> Void = { _ in }

    let clock: any Clock
    let jitter: @Loop () -> Double
    private(set) var policy = RetryPolicy()

    private let source: any WorkSource
    private let logger: Logger
    private let alarm: Alarm
    private var apps: [AppID: AppDispatcher] = [:]
    /// The apps that have work or are in trouble. A step looks at no others, so idle apps cost nothing.
    private var active: [AppDispatcher] = []
    /// The routes that were last reported to be in trouble.
    private var reportedHealth: [Route: Health] = [:]
    private var needsSurvey: Bool = false
    private var isSurveying: Bool = false
    /// Nothing is claimed before the first survey, since until then any app might be paused.
    private var hasSurveyed: Bool = false
    private var isStepScheduled: Bool = false
    /// After a failed commit, the uptime of the next try. Nothing is sent until a commit succeeds and clears it.
    private var retryAt: TimeSpan?
    /// Set when the dispatcher starts to stop, and raised when every outcome is recorded.
    private var stopped: Signal?

    package init(
        source: any WorkSource, clock: any Clock, logger: Logger,
        jitter: @escaping @Loop () -> Double = { .random(in: 0..<1) }
    ) {
        self.source = source
        self.clock = clock
        self.logger = logger
        self.jitter = jitter
        alarm = Alarm(clock: clock)
        // The source releases both closures when it closes.
        source.observe(note)
        source.offerRoom(room)
    }

    /// Starts sending, or changes the settings. The pushes of an app that is left out wait until they expire.
    package func configure(_ providers: [String: [any Provider]], policy: RetryPolicy) {
        self.policy = policy
        for (name, id) in source.appIDs where providers[name] != nil || apps[id] != nil {
            let app: AppDispatcher = activate(id)
            for provider in providers[name] ?? []
            where !app.senders.contains(where: { $0.route.provider == provider.kind }) {
                for environment in Environment.allCases {
                    let route = Route(app: name, provider: provider.kind, environment: environment)
                    app.senders.append(RouteSender(route: route, app: app, dispatcher: self))
                }
            }
            for sender in app.senders { sender.use(providers[name]?.first { $0.kind == sender.route.provider }) }
        }
        needsSurvey = true
        scheduleStep()
    }

    package func health(of app: String) -> [Health] { senders(of: app).compactMap(\.health) }

    package var timings: [(route: Route, timings: Timings)] {
        source.appIDs.keys.sorted().flatMap(senders).filter { $0.health != nil }.map { ($0.route, $0.timings) }
    }

    /// Sends nothing more, and waits at most `grace` for the answers under way to come and be recorded.
    package func stop(grace: TimeSpan) async {
        let signal: Signal = stopped ?? Signal()
        stopped = signal
        scheduleStep()
        await signal.wait(atMost: grace, on: clock)
        alarm.cancel()
        for sender in apps.values.flatMap(\.senders) { sender.use(nil) }
        for app in apps.values where app.isIdle { app.senders = [] }
    }

    /// For how long nothing will fall due, up to `limit`. Nil while there is something to do.
    package func quietTime(atMost limit: TimeSpan) -> TimeSpan? {
        step()
        guard !needsSurvey, !isSurveying, retryAt == nil, active.allSatisfy(\.isIdle) else { return nil }
        return active.flatMap { $0.waits(now: clock.now, uptime: clock.uptime) }.filter { $0 > .zero }.reduce(
            limit, min)
    }

    /// Has the next step look at an app.
    func activate(_ app: AppDispatcher) {
        if !exchange(&app.isActive, with: true) { active.append(app) }
        scheduleStep()
    }

    private func activate(_ id: AppID) -> AppDispatcher {
        let app: AppDispatcher = apps[id] ?? AppDispatcher(id: id)
        apps[id] = app
        activate(app)
        return app
    }

    private func senders(of app: String) -> [RouteSender] {
        source.appIDs[app].flatMap { apps[$0] }?.senders ?? []
    }

    private func maySend(for app: AppDispatcher) -> Bool { retryAt == nil && mayClaim(for: app) }
    private func mayClaim(for app: AppDispatcher) -> Bool { stopped == nil && hasSurveyed && !app.isPaused }

    /// Many things happen in one turn of the loop, and one step serves them all.
    private func scheduleStep() {
        guard !exchange(&isStepScheduled, with: true) else { return }
        Task {
            isStepScheduled = false
            step()
        }
    }

    /// New pushes may skip the queue only where none wait in it, so that they overtake nobody.
    private func room(in id: AppID) -> [(lane: Lane, room: Int)] {
        guard let app = apps[id], maySend(for: app), !needsSurvey else { return [] }
        return app.senders.flatMap { $0.roomForNewPushes(now: clock.now, uptime: clock.uptime) }
    }

    private func note(_ changes: Changes) {
        let now: Timestamp = clock.now
        for (id, pause) in changes.pauses where apps[id]?.pause?.changedAt ?? .distantPast < pause.changedAt {
            activate(id).pause = pause
        }
        for (lane, pushes) in changes.claimed { activate(lane.app).buffer(of: lane)?.receive(pushes) }
        for (lane, count) in changes.keptBack.all { apps[lane.app]?.buffer(of: lane)?.keptBack = count }
        for (queue, due) in changes.due.sorted(by: { ($0.value, $0.key.flow) < ($1.value, $1.key.flow) }) {
            activate(queue.lane.app).buffer(of: queue.lane)?.flows.add(queue.flow, due: due, now: now)
        }
        for (fanOut, due) in changes.fanOuts.sorted(by: { $0.key.notification.number < $1.key.notification.number }) {
            activate(fanOut.app).fanOuts.add(fanOut, due: due, now: now)
        }
        for (id, due) in changes.timers {
            let app: AppDispatcher = activate(id)
            app.nextTimer = earliest(app.nextTimer, due)
        }
        needsSurvey = needsSurvey || changes.needsSurvey
        if !changes.withdrawals.isEmpty {
            for sender in active.flatMap(\.senders) { sender.release(where: changes.withdrawals.affects) }
        }
        scheduleStep()
    }

    private func step() {
        guard stopped?.isRaised != true else { return }
        let (now, uptime): (Timestamp, TimeSpan) = (clock.now, clock.uptime)
        for app in active {
            app.fanOuts.advance(to: now)
            for sender in app.senders {
                if maySend(for: app) { sender.send(now: now, uptime: uptime) } else { sender.release { _ in true } }
            }
        }
        logHealthChanges()
        active.removeAll { app in
            app.isActive = !app.isDormant
            return !app.isActive
        }
        if let retryAt, uptime < retryAt { return alarm.ring(by: retryAt) { self.scheduleStep() } }
        if stopped == nil, !isSurveying, exchange(&needsSurvey, with: false) { survey() }
        for app in active {
            for tier in Tier.allCases { startRound(in: Line(app.id, tier, .rounds), of: app) }
            if stopped == nil, let due = app.nextTimer, due <= now { runTimers(of: app) }
        }
        rest(now: now, uptime: uptime)
    }

    private func survey() {
        isSurveying = true
        source.run(.survey) { [self] isCommitted in
            isSurveying = false
            hasSurveyed = hasSurveyed || isCommitted
            proceed(isCommitted)
        }
    }

    private func runTimers(of app: AppDispatcher) {
        let line = Line(app.id, .bulk, .timers)
        guard !app.busyLines.contains(line) else { return }
        app.busyLines.append(line)
        app.nextTimer = nil
        source.run(.timers(app.id)) { [self] isCommitted in
            app.busyLines.removeAll { $0 == line }
            proceed(isCommitted)
        }
    }

    private func startRound(in line: Line, of app: AppDispatcher) {
        guard !app.busyLines.contains(line), case let rows = app.demand(in: line.tier, mayClaim: mayClaim(for: app)),
            rows > 0
        else { return }
        app.busyLines.append(line)
        var round = DispatchRound()
        var (now, uptime): (Timestamp, TimeSpan) = (clock.now, clock.uptime)
        let chore: Chore = .round(line, rows: rows) { [self] budget in
            (now, uptime) = (clock.now, clock.uptime)
            round = app.plan(
                line.tier, within: budget, mayClaim: mayClaim(for: app),
                mayLinger: source.isStreaming && stopped == nil,
                now: now, uptime: uptime)
            return round
        }
        source.run(chore) { [self] isCommitted in
            app.busyLines.removeAll { $0 == line }
            app.end(round, isCommitted: isCommitted)
            // After an empty round, another would be empty too until something happens.
            if isCommitted, round.isEmpty { rest(now: now, uptime: uptime) } else { proceed(isCommitted) }
        }
    }

    /// Carries on after a commit. If it failed, the engine has logged why, and a survey finds its work again.
    private func proceed(_ isCommitted: Bool) {
        retryAt = isCommitted ? nil : clock.uptime + .milliseconds(250)
        needsSurvey = needsSurvey || !isCommitted
        scheduleStep()
    }

    private func rest(now: Timestamp, uptime: TimeSpan) {
        if let stopped { return !isSurveying && active.allSatisfy(\.isIdle) ? stopped.raise() : () }
        let waits: [TimeSpan] = active.flatMap { $0.waits(now: now, uptime: uptime) }
        // Due times are on the wall clock, which can be set, so no sleep is long.
        guard let wait = waits.filter({ $0 > .zero }).min() else { return }
        alarm.ring(by: uptime + min(wait, .seconds(30))) { self.scheduleStep() }
    }

    private func logHealthChanges() {
        for case let health? in active.lazy.flatMap(\.senders).map(\.health) {
            let last: Health? = reportedHealth[health.route]
            guard health.state != last?.state ?? .ok || health.trouble?.reason != last?.trouble?.reason else {
                continue
            }
            reportedHealth[health.route] = health.state == .ok ? nil : health
            if health.state != last?.state { healthChanged(health) }
            let route = health.route
            let log = health.state == .ok ? logger.info : logger.warning
            log(
                "provider is \(health.state.rawValue)",
                [
                    "app": route.app, "provider": route.provider.rawValue, "environment": route.environment.rawValue,
                    "reason": health.trouble?.reason ?? "", "hint": health.trouble?.hint ?? "",
                    "detail": health.trouble?.detail ?? "",
                ])
        }
    }
}
