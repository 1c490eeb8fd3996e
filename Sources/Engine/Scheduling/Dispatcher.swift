import Basics
import EventLoop
import Model

/// Moves pushes from the engine to the providers, and their outcomes back.
///
/// On each `Track` it has one `DispatchRound` under way at a time, which records what has been answered and claims what can be sent next.
/// Since little is claimed without recording, a crash can repeat only about two rounds of streams.
@Loop
package final class Dispatcher {
    package var healthChanged: @Loop (Health) -> Void = { _ in }

    let clock: any Clock
    let jitter: @Loop () -> Double
    private(set) var policy: RetryPolicy = RetryPolicy()

    private let source: any WorkSource
    private let logger: Logger
    private let alarm: Alarm
    private var senders: [String: [RouteSender]] = [:]
    /// Those that have work or are in trouble. A step looks at no others, so idle apps cost nothing.
    private var active: [RouteSender] = []
    /// By app, the audiences that are not yet wholly read. Apps take turns too.
    private var fanOuts: [(app: String, audiences: Rotation<Changes.Audience>)] = []
    /// The routes that were last reported to be in trouble.
    private var reportedHealth: [Route: Health] = [:]
    private var pauses: [String: AppPause] = [:]
    private var needsSurvey: Bool = false
    /// Until then any app may be paused, for all that it knows.
    private var hasSurveyed: Bool = false
    private var nextTimer: Timestamp?
    private var isStepScheduled: Bool = false
    private let tracks: [Track]
    private var busyTracks: [Track] = []
    /// Set from a failed round until one succeeds, to the uptime of the next try. Nothing is sent meanwhile.
    private var retryRoundAt: TimeSpan?
    /// Set once it is stopping, and raised when all is recorded.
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
        tracks = source.hasBulkWriter ? [.small, .bulk] : [.all]
        // The source drops both when it closes.
        source.observe(note)
        source.offerRoom(room)
    }

    /// Starts sending, or changes the settings. The pushes of an app that is left out wait until they expire.
    package func configure(_ apps: [String: [any Provider]], policy: RetryPolicy) {
        self.policy = policy
        for (app, providers) in apps {
            for provider in providers {
                for environment in Environment.allCases {
                    _ = sender(for: Route(app: app, provider: provider.kind, environment: environment))
                }
            }
        }
        for sender in allSenders {
            sender.use(apps[sender.route.app]?.first { $0.kind == sender.route.provider })
            activate(sender)
        }
        needsSurvey = true
        scheduleStep()
    }

    package func health(of app: String) -> [Health] { senders[app]?.compactMap(\.health) ?? [] }

    package var timings: [(route: Route, timings: Timings)] {
        allSenders.filter { $0.health != nil }.map { ($0.route, $0.timings) }
    }

    /// Sends nothing more, and waits at most `grace` for the answers under way to come and be recorded.
    package func stop(grace: TimeSpan) async {
        let signal: Signal = stopped ?? Signal()
        stopped = signal
        scheduleStep()
        await signal.wait(atMost: grace, on: clock)
        alarm.cancel()
        for sender in allSenders { sender.use(nil) }
        senders = [:]
        active.removeAll(where: \.isIdle)
    }

    /// Has the next step look at a sender.
    func activate(_ sender: RouteSender) {
        if !exchange(&sender.isActive, with: true) { active.append(sender) }
        scheduleStep()
    }

    private var allSenders: [RouteSender] { senders.sorted { $0.key < $1.key }.flatMap(\.value) }
    private var isSending: Bool { stopped == nil && retryRoundAt == nil }

    private func isPaused(_ app: String) -> Bool { !hasSurveyed || !pauses.isEmpty && pauses[app]?.isPaused == true }

    /// Many things happen in one turn of the loop, and one step serves them all.
    private func scheduleStep() {
        guard !exchange(&isStepScheduled, with: true) else { return }
        Task {
            isStepScheduled = false
            await step()
        }
    }

    private func sender(for route: Route) -> RouteSender {
        if let sender = senders[route.app]?.first(where: { $0.route == route }) { return sender }
        let sender: RouteSender = RouteSender(route: route, dispatcher: self)
        senders[route.app, default: []].append(sender)
        return sender
    }

    private func buffer(of lane: Lane) -> LaneBuffer {
        let sender: RouteSender = sender(for: lane.route)
        activate(sender)
        return sender.buffer(of: lane.kind)
    }

    /// New pushes may skip the queue only where none wait in it, so that they overtake nobody.
    private func room(in app: String) -> [(lane: Lane, room: Int)] {
        guard isSending, !needsSurvey, !isPaused(app) else { return [] }
        return (senders[app] ?? []).flatMap { $0.roomForNewPushes(now: clock.now, uptime: clock.uptime) }
    }

    private func note(_ changes: Changes) {
        let now: Timestamp = clock.now
        pauses.merge(changes.pauses) { $0.changedAt < $1.changedAt ? $1 : $0 }
        for (lane, pushes) in changes.claimed { buffer(of: lane).receive(pushes) }
        for (queue, due) in changes.due.sorted(by: { ($0.value, $0.key.flow) < ($1.value, $1.key.flow) }) {
            buffer(of: queue.lane).flows.add(queue.flow, due: due, now: now)
        }
        for (audience, due) in changes.fanOuts.sorted(by: { $0.key.notification.number < $1.key.notification.number }) {
            let place: Int = fanOuts.firstIndex { $0.app == audience.app } ?? fanOuts.count
            if place == fanOuts.count { fanOuts.append((audience.app, Rotation())) }
            fanOuts[place].audiences.add(audience, due: due, now: now)
        }
        nextTimer = earliest(nextTimer, changes.nextTimer)
        needsSurvey = needsSurvey || changes.needsSurvey
        if !changes.withdrawals.isEmpty {
            for sender in active { sender.release(where: changes.withdrawals.affects) }
        }
        scheduleStep()
    }

    private func step() async {
        while stopped?.isRaised != true {
            let now: Timestamp = clock.now
            let uptime: TimeSpan = clock.uptime
            for sender in active {
                if isSending, !isPaused(sender.route.app) {
                    sender.send(now: now, uptime: uptime)
                } else {
                    sender.release { _ in true }
                }
            }
            logHealthChanges()
            guard busyTracks.count < tracks.count else { return }
            if let retryRoundAt, uptime < retryRoundAt { return alarm.ring(by: retryRoundAt) { self.scheduleStep() } }

            guard let plan = nextPlan(now: now, uptime: uptime) else { return rest(now: now, uptime: uptime) }
            if busyTracks.count + 1 < tracks.count { scheduleStep() }
            await run(plan)
        }
    }

    private func nextPlan(now: Timestamp, uptime: TimeSpan) -> RoundPlan? {
        for track in tracks where !busyTracks.contains(track) {
            let plan: RoundPlan = plan(track, now: now, uptime: uptime)
            if !plan.round.isEmpty { return plan }
        }
        return nil
    }

    private func plan(_ track: Track, now: Timestamp, uptime: TimeSpan) -> RoundPlan {
        var plan: RoundPlan = RoundPlan(track, now: now, uptime: uptime, batchSize: source.batchSize)
        fanOuts.removeAll(where: \.audiences.isEmpty)
        active.removeAll { sender in
            sender.isActive = !sender.isDormant
            return !sender.isActive
        }
        // Whoever comes first has the first call on the round's budgets, so they take turns.
        if track.hasUpkeep, active.count > 1 { active.append(active.removeFirst()) }
        if track.hasUpkeep, fanOuts.count > 1 { fanOuts.append(fanOuts.removeFirst()) }
        for sender in active { plan.addSettlements(of: sender, mayLinger: source.isStreaming && stopped == nil) }
        guard stopped == nil else { return plan }

        for place in fanOuts.indices { fanOuts[place].audiences.advance(to: now) }
        for sender in active where !isPaused(sender.route.app) {
            plan.addClaims(
                of: sender, besideFanOut: fanOuts.contains { $0.app == sender.route.app && $0.audiences.dueCount > 0 })
        }
        guard track.hasUpkeep else { return plan }

        plan.round.surveys = exchange(&needsSurvey, with: false)
        if let due = nextTimer, due <= now {
            plan.round.runsTimers = true
            nextTimer = nil
        }
        for place in fanOuts.indices where fanOuts[place].audiences.dueCount > 0 && !isPaused(fanOuts[place].app) {
            plan.addFanOut(from: &fanOuts[place].audiences, senders: senders[fanOuts[place].app] ?? [])
        }
        return plan
    }

    private func run(_ plan: RoundPlan) async {
        busyTracks.append(plan.track)
        defer { busyTracks.removeAll { $0 == plan.track } }
        do {
            try await source.run(plan.round)
            plan.end(isCommitted: true)
            if plan.round.surveys { hasSurveyed = true }
            retryRoundAt = nil
        } catch {
            // The engine has logged why. The survey finds again all that the round was to do.
            plan.end(isCommitted: false)
            needsSurvey = true
            retryRoundAt = clock.uptime + .milliseconds(250)
        }
    }

    private func rest(now: Timestamp, uptime: TimeSpan) {
        if let stopped { return busyTracks.isEmpty && active.allSatisfy(\.isIdle) ? stopped.raise() : () }
        let times: [Timestamp?] =
            active.flatMap { $0.lanes.map(\.flows.nextDue) } + fanOuts.map(\.audiences.nextDue) + [nextTimer]
        let waits: [TimeSpan] =
            times.compactMap { $0.map { $0 - now } }
            + active.compactMap { $0.nextAllowance(uptime: uptime) }.map { $0 - uptime }
            + active.compactMap { $0.buffer(of: .small).lingeringSince }.map { $0 + RoundPlan.lingerTime - uptime }
        // Due times are on the wall clock, which can be set, so no sleep is long.
        guard let wait = waits.filter({ $0 > .zero }).min() else { return }
        alarm.ring(by: uptime + min(wait, .seconds(30))) { self.scheduleStep() }
    }

    private func logHealthChanges() {
        for case let health? in active.lazy.map(\.health) {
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
