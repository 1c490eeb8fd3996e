import Basics
import EventLoop
import Model

/// Moves pushes from the store to the providers, and their outcomes back.
///
/// It has one `Turn` with the store under way at a time, which records what has been answered and claims what can
/// be sent next. Since nothing is claimed without recording, a crash can repeat only about two rounds of streams.
@Loop
package final class Dispatcher {
    package var healthChanged: @Loop (Health) -> Void = { _ in }

    let clock: any Clock
    let jitter: @Loop () -> Double
    private(set) var policy: RetryPolicy = RetryPolicy()

    private let store: any WorkStore
    private let logger: Logger
    private let alarm: Alarm
    private var senders: [RouteSender] = []
    private var sendersByRoute: [Route: RouteSender] = [:]
    /// The routes that were last reported to be in trouble.
    private var reportedHealth: [Route: Health] = [:]
    private var expanding: Set<String> = []
    private var nextChore: Timestamp? = .distantPast
    /// An uptime, shortly after the last small send.
    private var hurriedUntil: TimeSpan = .zero
    private var isStepScheduled: Bool = false
    /// Non-nil while a turn is under way: what was withdrawn meanwhile may be among the pushes that it brings.
    private var withdrawnDuringTurn: Withdrawals?
    /// Set from a failed turn until one succeeds, to the uptime of the next try. Nothing is sent meanwhile.
    private var retryTurnAt: TimeSpan?
    /// Set once it is stopping, and raised when all is recorded.
    private var stopped: Signal?

    package init(
        store: any WorkStore, clock: any Clock, logger: Logger,
        jitter: @escaping @Loop () -> Double = { .random(in: 0..<1) }
    ) {
        self.store = store
        self.clock = clock
        self.logger = logger
        self.jitter = jitter
        alarm = Alarm(clock: clock)
        store.observe { [weak self] in self?.note($0) }
    }

    /// Starts sending, or changes the settings. The pushes of an app that is left out wait until they expire.
    package func configure(_ apps: [String: [any Provider]], policy: RetryPolicy) {
        self.policy = policy
        for (app, providers) in apps.sorted(by: { $0.key < $1.key }) {
            expanding.insert(app)
            for provider in providers {
                for environment in Environment.allCases {
                    _ = sender(for: Route(app: app, provider: provider.kind, environment: environment))
                }
            }
        }
        for sender in senders { sender.use(apps[sender.route.app]?.first { $0.kind == sender.route.provider }) }
        scheduleStep()
    }

    package func health(of app: String) -> [Health] { senders.filter { $0.route.app == app }.compactMap(\.health) }

    package var timings: [(route: Route, timings: Timings)] {
        senders.filter { $0.health != nil }.map { ($0.route, $0.timings) }
    }

    /// Sends nothing more, and waits at most `grace` for the answers under way to come and be recorded.
    package func stop(grace: TimeSpan) async {
        let signal = stopped ?? Signal()
        stopped = signal
        scheduleStep()
        await signal.wait(atMost: grace, on: clock)
        alarm.cancel()
        for sender in senders { sender.use(nil) }
    }

    /// Many things happen in one turn of the loop, and one step serves them all.
    func scheduleStep() {
        guard !isStepScheduled else { return }
        isStepScheduled = true
        Task {
            isStepScheduled = false
            await step()
        }
    }

    private func sender(for route: Route) -> RouteSender {
        if let sender = sendersByRoute[route] { return sender }
        let sender = RouteSender(route: route, dispatcher: self)
        senders.append(sender)
        sendersByRoute[route] = sender
        return sender
    }

    private func note(_ changes: Changes) {
        for (lane, due) in changes.due {
            if !lane.kind.isBulk, due <= clock.now { hurriedUntil = clock.uptime + .milliseconds(250) }
            for buffer in sender(for: lane.route).lanes where buffer.kind == lane.kind {
                buffer.nextDue = earliest(buffer.nextDue, due)
            }
        }
        expanding.formUnion(changes.expanding)
        nextChore = earliest(nextChore, changes.nextChore)
        if !changes.withdrawals.isEmpty {
            withdrawnDuringTurn?.formUnion(changes.withdrawals)
            for sender in senders { sender.release(where: changes.withdrawals.affects) }
        }
        scheduleStep()
    }

    private func step() async {
        while stopped?.isRaised != true {
            let (now, uptime) = (clock.now, clock.uptime)
            for sender in senders {
                if stopped == nil, retryTurnAt == nil {
                    sender.send(now: now, uptime: uptime)
                } else {
                    sender.release { _ in true }
                }
            }
            logHealthChanges()
            guard withdrawnDuringTurn == nil else { return }
            if let retryTurnAt, uptime < retryTurnAt { return alarm.ring(by: retryTurnAt) { self.scheduleStep() } }

            var plan = TurnPlan(now: now, isHurried: uptime < hurriedUntil)
            if stopped == nil { addBackgroundWork(to: &plan.turn) }
            for sender in senders { plan.add(sender, claiming: stopped == nil, uptime: uptime) }
            guard !plan.turn.isEmpty else { return rest(now: now, uptime: uptime) }
            await run(plan)
        }
    }

    private func addBackgroundWork(to turn: inout Turn) {
        if let due = nextChore, due <= turn.now { (turn.doesChores, nextChore) = (true, nil) }
        guard !expanding.isEmpty else { return }
        let backlogged = expanding.intersection(senders.filter { $0.hasBulkBacklog(at: turn.now) }.map(\.route.app))
        turn.expansions = exchange(&expanding, with: backlogged).subtracting(backlogged).sorted()
    }

    private func run(_ plan: TurnPlan) async {
        withdrawnDuringTurn = Withdrawals()
        do {
            plan.receive(try await store.take(plan.turn))
            retryTurnAt = nil
        } catch {
            plan.undo()
            expanding.formUnion(plan.turn.expansions)
            if plan.turn.doesChores { nextChore = .distantPast }
            retryTurnAt = clock.uptime + .milliseconds(250)
        }
        if let withdrawn = withdrawnDuringTurn.take(), !withdrawn.isEmpty {
            for sender in senders { sender.release(where: withdrawn.affects) }
        }
    }

    private func rest(now: Timestamp, uptime: TimeSpan) {
        if let stopped { return senders.allSatisfy(\.isIdle) ? stopped.raise() : () }
        let times = senders.flatMap { $0.lanes.compactMap(\.nextDue) } + [nextChore].compactMap(\.self)
        let waits = times.map { $0 - now } + senders.compactMap { $0.nextAllowance(uptime: uptime) }.map { $0 - uptime }
        // Due times are on the wall clock, which can be set, so no sleep is long.
        guard let wait = waits.filter({ $0 > .zero }).min() else { return }
        alarm.ring(by: uptime + min(wait, .seconds(30))) { self.scheduleStep() }
    }

    private func logHealthChanges() {
        for case let health? in senders.lazy.map(\.health) {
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
