import Basics
import EventLoop
import Model

/// Feeds one route's link from its lanes, and decides how much of each to claim.
@Loop
final class RouteSender {
    /// What one claim may take, which keeps each commit short enough for a small send not to feel it.
    private static let claimLimit: Int = 1000
    /// APNs closes connections that bring it many bad tokens, so tries in the other environment go a few at a time.
    private static let secondTryLimit: Int = 32

    let route: Route
    private(set) var timings: Timings = Timings()
    let lanes: [LaneBuffer] = Lane.Kind.allCases.map { LaneBuffer(kind: $0) }
    private unowned let dispatcher: Dispatcher
    private var provider: (any Provider)?
    /// Nil when the settings no longer have this route.
    private var link: (any Link)?
    private var role: EnvironmentRole
    private var pause: PauseStateMachine = PauseStateMachine()
    private var quota: QuotaThrottle = QuotaThrottle()

    init(route: Route, dispatcher: Dispatcher) {
        self.route = route
        self.dispatcher = dispatcher
        role = EnvironmentRole(of: route.environment, among: [])
    }

    /// A provider that is unchanged keeps its connections, unless they are in trouble: a reload is also a new try.
    func use(_ newProvider: (any Provider)?) {
        guard newProvider !== provider || health?.state != .ok else { return }
        link?.close()
        provider = newProvider
        link = newProvider?.makeLink(to: route.environment)
        link?.changed = { [weak dispatcher] in dispatcher?.scheduleStep() }
        role = EnvironmentRole(of: route.environment, among: newProvider?.environments ?? [])
        pause = PauseStateMachine()
        quota = QuotaThrottle()
    }

    var health: Health? {
        guard let link else { return nil }
        if let outage = link.outage { return Health(route: route, state: .unreachable, trouble: outage) }
        let trouble: ProviderError? = pause.trouble ?? quota.trouble(now: dispatcher.clock.uptime)
        return Health(route: route, state: trouble == nil ? .ok : .paused, trouble: trouble)
    }

    /// When a route that is held back may send again, as an uptime.
    func nextAllowance(uptime: TimeSpan) -> TimeSpan? { quota.nextAllowance(now: uptime) ?? pause.nextProbe }

    var isIdle: Bool { lanes.allSatisfy { $0.inFlight == 0 && $0.ready.isEmpty && $0.settled.isEmpty } }

    /// Whether reading more of an audience would only lengthen a queue that is already moving.
    func hasBulkBacklog(at now: Timestamp) -> Bool {
        lanes.contains { $0.kind.isBulk && ($0.isUnexplored || $0.isDue(at: now)) } && health?.state == .ok
    }

    func claimLimit(for lane: LaneBuffer, uptime: TimeSpan) -> Int {
        guard let link else { return provider == nil ? 0 : Self.claimLimit }
        if isBlocked(uptime: uptime), leavesWhileBlocked(lane.kind) { return Self.claimLimit }
        // Enough to fill the free streams, and to refill them while the next commit is on its way to the disk.
        var wanted = min(link.room + min(link.capacity, Self.claimLimit), allowance(uptime: uptime))
        if lane.kind.isSecondTry { wanted = min(wanted, 2 * Self.secondTryLimit) }
        return min(max(0, wanted - lane.ready.count), Self.claimLimit)
    }

    /// Sends what there is room for, and gives back what cannot be sent soon, so that the store can expire it.
    func send(now: Timestamp, uptime: TimeSpan) {
        guard let link else { return reroute(now: now) }
        var needsRoom = isDown  // Redialling while idle is what lets the health recover.
        for lane in lanes where !lane.ready.isEmpty || lane.isDue(at: now) {
            // Bulk leaves a few streams free, so that a small send finds one however slowly the rest are answered.
            let reserve = lane.kind.isBulk ? link.capacity / 16 : 0
            let limit = lane.kind.isSecondTry ? Self.secondTryLimit : .max
            while link.room > reserve, lane.inFlight < limit, allowance(uptime: uptime) > 0,
                let push = lane.ready.popFirst()
            {
                send(push, in: lane, on: link, now: now, uptime: uptime)
            }
            if lane.ready.isEmpty { lane.ready = [] }  // A slice keeps all that it was cut from.
            if isBlocked(uptime: uptime) {
                let leaves: Bool = leavesWhileBlocked(lane.kind)
                lane.settleReady { leaves ? leaving($0, lane.kind, now: now) : released($0, lane) }
            } else if link.room <= reserve, !lane.ready.isEmpty || lane.isDue(at: now) {
                needsRoom = true
                if link.capacity == 0 { lane.settleReady { released($0, lane) } }
            }
        }
        if needsRoom { link.grow() }
    }

    func release(where condition: (Push) -> Bool) {
        for lane in lanes { lane.settleReady(where: condition) { released($0, lane) } }
    }

    private var isDown: Bool { link?.capacity == 0 && link?.outage != nil }

    private func allowance(uptime: TimeSpan) -> Int { min(pause.allowance(now: uptime), quota.allowance(now: uptime)) }
    private func isBlocked(uptime: TimeSpan) -> Bool { isDown || allowance(uptime: uptime) == 0 }

    /// Whether a lane's pushes have somewhere better to be than waiting for this route.
    private func leavesWhileBlocked(_ kind: Lane.Kind) -> Bool {
        kind.isSecondTry ? !role.isAwaited : role.passesOn && health?.trouble?.isWrongEnvironment == true
    }

    private func leaving(_ push: Push, _ kind: Lane.Kind, now: Timestamp) -> Settlement {
        kind.isSecondTry
            ? .secondTryAbandoned(push, in: route.environment)
            : Settlement(push, .waits(in: route.environment.other, kind, until: now))
    }

    private func released(_ push: Push, _ lane: LaneBuffer) -> Settlement {
        .released(push, in: route.environment, lane.kind)
    }

    /// The app has stopped using this environment since these pushes were queued.
    private func reroute(now: Timestamp) {
        guard provider != nil else { return release { _ in true } }
        for lane in lanes {
            lane.settleReady { Settlement($0, .waits(in: route.environment.other, lane.kind.firstTry, until: now)) }
        }
    }

    private func send(_ push: Push, in lane: LaneBuffer, on link: any Link, now: Timestamp, uptime: TimeSpan) {
        guard now < push.expiresAt else { return lane.settled.append(released(push, lane)) }
        lane.inFlight += 1
        pause.sending(push: push.id)
        quota.sending(now: uptime)
        // The dispatcher is held too, since an answer can come after it has been stopped.
        link.send(push) { [self, dispatcher] answer in
            lane.inFlight -= 1
            let attempt = RetryPolicy.Attempt(push: push, role: role, lane: lane.kind, startedAt: now)
            let answeredAt = dispatcher.clock.now
            lane.settled.append(
                dispatcher.policy.settle(attempt, answer: answer, now: answeredAt, jitter: dispatcher.jitter))
            if answer.status != nil { timings.answers.add(answeredAt - now) }
            if answer.verdict == .accepted { timings.lags.add(answeredAt - push.context.dueAt) }
            if link === self.link { updateHolds(after: answer, to: push) }
            dispatcher.scheduleStep()
        }
    }

    private func updateHolds(after answer: Answer, to push: Push) {
        let uptime: TimeSpan = dispatcher.clock.uptime
        func trouble() -> ProviderError {
            let hint: String? = provider?.hint(reason: answer.reason ?? "", status: answer.status)
            return ProviderError(answer, in: route.environment, hint: hint ?? "")
        }
        quota.answered(answer.verdict, for: push.token, now: uptime, cause: trouble)
        pause.answered(
            push: push.id, answer, refusal: trouble,
            restUntil: { uptime + dispatcher.policy.probing.delay(afterFailures: $0, jitter: dispatcher.jitter()) })
    }
}
