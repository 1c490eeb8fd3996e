import Basics
import EventLoop
import Model

/// Feeds one route's link from its lanes, and decides how much of each to claim.
@Loop
final class RouteSender {
    /// The most pushes that one claim may take. This keeps commits short enough not to delay a small send.
    static let claimLimit: Int = 1000

    let route: Route
    /// In the order in which they get a free stream.
    private(set) var lanes: [LaneBuffer]
    let bulkLane: LaneBuffer
    private(set) var timings = Timings()
    /// A strong reference, since a weak one would slow every retain and release of the dispatcher. Stopping breaks the cycle.
    private let dispatcher: Dispatcher
    private let app: AppDispatcher
    private var provider: (any Provider)?
    /// Nil when the settings no longer have this route.
    private var link: (any Link)?
    /// The link again, if it leads to many servers.
    private var branches: (any BranchingLink)?
    private var fallback: (any Fallback)?
    /// The breaker is open while the provider refuses the credential.
    private var breaker = CircuitBreaker<ProviderError>()
    /// The id of the push that is testing the credential.
    private var probe: Int?
    private var quota = QuotaThrottle()

    init(route: Route, app: AppDispatcher, dispatcher: Dispatcher) {
        func buffer(_ kind: Lane.Kind) -> LaneBuffer {
            LaneBuffer(Lane(app: app.id, provider: route.provider, environment: route.environment, kind: kind))
        }
        let bulkLane: LaneBuffer = buffer(.bulk)
        self.route = route
        self.app = app
        self.dispatcher = dispatcher
        self.bulkLane = bulkLane
        lanes = Lane.Kind.allCases.map { $0 == .bulk ? bulkLane : buffer($0) }
    }

    func buffer(of kind: Lane.Kind) -> LaneBuffer { lanes.first { $0.kind == kind } ?? bulkLane }

    /// A provider that is unchanged keeps its connections, unless they are in trouble: a reload is also a new try.
    func use(_ newProvider: (any Provider)?) {
        guard newProvider !== provider || health?.state != .ok else { return }
        link?.close()
        provider = newProvider
        link = newProvider?.makeLink(to: route.environment)
        branches = link as? any BranchingLink
        link?.changed = { [self] in dispatcher.activate(app) }
        fallback = newProvider?.makeFallback(from: route.environment)
        breaker.reset()
        probe = nil
        quota = QuotaThrottle()
    }

    var health: Health? {
        guard let link else { return nil }
        if let outage = link.outage { return Health(route: route, state: .unreachable, trouble: outage) }
        let trouble: ProviderError? = breaker.cause ?? quota.trouble(now: dispatcher.clock.uptime)
        return Health(
            route: route, state: trouble == nil ? .ok : .paused, trouble: trouble,
            isCredentialRefused: !breaker.isClosed)
    }

    /// When a route that is held back may send again, as an uptime.
    func nextAllowance(uptime: TimeSpan) -> TimeSpan? { quota.nextAllowance(now: uptime) ?? breaker.nextProbe }

    var isIdle: Bool { lanes.allSatisfy(\.isIdle) }
    var isDormant: Bool { lanes.allSatisfy { $0.isIdle && $0.flows.isEmpty } && health?.state ?? .ok == .ok }

    /// The room in the small and bulk lanes. A lane is left out if older pushes wait in its queue.
    func roomForNewPushes(now: Timestamp, uptime: TimeSpan) -> [(lane: Lane, room: Int)] {
        guard link?.capacity ?? 0 > 0, breaker.isClosed else { return [] }
        return [buffer(of: .small), bulkLane].compactMap { buffer in
            buffer.flows.advance(to: now)
            return buffer.hasQueued || buffer.isClaiming ? nil : (buffer.lane, claimLimit(for: buffer, uptime: uptime))
        }
    }

    /// How many pushes a round may claim for a lane. A lane with unrecorded answers claims nothing, which bounds what a crash can repeat.
    func room(in lane: LaneBuffer, uptime: TimeSpan) -> Int {
        lane.settled.isEmpty ? claimLimit(for: lane, uptime: uptime) : 0
    }

    /// How many pushes a round should take from a lane's queue. Those that are held or ended need no stream, and about as many are expected
    /// as last time. Otherwise a new APNs connection, which has one stream until it carries a push, would get through two in each commit.
    func batchSize(for lane: LaneBuffer, uptime: TimeSpan) -> Int {
        let room: Int = room(in: lane, uptime: uptime)
        return room > 0 ? min(room + lane.keptBack, Self.claimLimit) : 0
    }

    /// The route's state, for pacing a fan-out. Nil for a route that is not in use, and for a provider's second environment, which has few
    /// devices.
    func state(for flow: Flow, uptime: TimeSpan) -> FanOutPace.RouteState? {
        guard provider?.environments.first == route.environment, let health else { return nil }
        let hasOwnBacklog: Bool = bulkLane.flows.isDue(flow)
        return FanOutPace.RouteState(
            provider: route.provider, isWorking: health.state == .ok, room: room(in: bulkLane, uptime: uptime),
            isIdle: bulkLane.isIdle && !bulkLane.hasQueued,
            hasDeferredWork: !buffer(of: .deferred).isIdle || buffer(of: .deferred).hasQueued,
            hasOwnBacklog: hasOwnBacklog,
            hasOthersBacklog: bulkLane.flows.dueCount > (hasOwnBacklog ? 1 : 0))
    }

    private func claimLimit(for lane: LaneBuffer, uptime: TimeSpan) -> Int {
        guard let link else { return provider == nil ? 0 : Self.claimLimit }
        if isBlocked(uptime: uptime), leavesWhileBlocked(lane.kind) { return Self.claimLimit }
        // Enough to fill the free streams, and to refill them while the next commit is on its way to the disk.
        var wanted = min(link.room + min(link.capacity, Self.claimLimit), allowance(uptime: uptime))
        if lane.kind.isSecondTry, let fallback { wanted = min(wanted, 2 * fallback.secondTryLimit) }
        return min(max(0, wanted - lane.ready.count), Self.claimLimit)
    }

    /// The next of a lane's flows to claim from, and how many of its pushes could be sent. Parked flows whose
    /// destinations are still full are put off, which costs no query.
    func takeNextFlow(of lane: LaneBuffer, now: Timestamp) -> (flow: Flow, room: Int)? {
        while let flow = lane.flows.takeNext() {
            guard let destination = flow.destination, let vacancy = branches?.vacancy(at: destination) else {
                return (flow, .max)
            }
            if case let room = vacancy.room(for: lane.kind), room > 0 { return (flow, room) }
            lane.flows.add(flow, due: now + max(vacancy.wait, .milliseconds(1)), now: now)
        }
        return nil
    }

    /// Sends what there is room for, and gives back what cannot be sent soon, so that the engine can expire it.
    func send(now: Timestamp, uptime: TimeSpan) {
        for lane in lanes { lane.flows.advance(to: now) }
        guard let link else { return reroute() }
        var needsRoom = isDown  // Redialling while idle is what lets the health recover.
        // The last two, bulk and deferred, take turns at the streams that are left.
        if link.room > link.capacity / 16 { lanes.swapAt(lanes.count - 2, lanes.count - 1) }
        for lane in lanes where !lane.ready.isEmpty || lane.hasQueued {
            // Bulk leaves a few streams free, so that a small send finds one however slowly the rest are answered.
            let reserve = lane.kind.tier == .bulk ? link.capacity / 16 : 0
            let limit = lane.kind.isSecondTry ? fallback?.secondTryLimit ?? .max : .max
            while link.room > reserve, lane.inFlight < limit, allowance(uptime: uptime) > 0,
                let push = lane.ready.popFirst()
            {
                send(push, in: lane, on: link, now: now, uptime: uptime)
            }
            if lane.ready.isEmpty { lane.ready = [] }  // An empty slice would keep its whole array alive.
            if isBlocked(uptime: uptime) {
                let leaves: Bool = leavesWhileBlocked(lane.kind)
                lane.settleReady { (leaves ? fallback?.divert($0) : nil) ?? .released($0) }
            } else if link.room <= reserve, !lane.ready.isEmpty || lane.hasQueued {
                needsRoom = true
                if link.capacity == 0 { lane.settleReady { .released($0) } }
            }
        }
        if needsRoom { link.grow() }
    }

    func release(where condition: (Push) -> Bool) {
        for lane in lanes { lane.settleReady(where: condition) { .released($0) } }
        branches?.withdraw(where: condition)
    }

    private var isDown: Bool { link?.capacity == 0 && link?.outage != nil }

    private func allowance(uptime: TimeSpan) -> Int {
        min(breaker.allowance(now: uptime), quota.allowance(now: uptime))
    }
    private func isBlocked(uptime: TimeSpan) -> Bool { isDown || allowance(uptime: uptime) == 0 }

    private func leavesWhileBlocked(_ kind: Lane.Kind) -> Bool {
        fallback?.diverts(kind, blockedBy: health?.trouble) == true
    }

    /// Moves pushes to the other environment, because the app has stopped using this one since they were queued.
    private func reroute() {
        guard provider != nil else { return release { _ in true } }
        for lane in lanes {
            lane.settleReady { Settlement($0, .waits(in: route.environment.other, lane.kind.firstTry, until: nil)) }
        }
    }

    private func send(_ push: Push, in lane: LaneBuffer, on link: any Link, now: Timestamp, uptime: TimeSpan) {
        guard now < push.expiresAt else { return lane.settled.append(.released(push)) }
        if let parking = parking(push, in: lane.kind) { return lane.settled.append(parking) }
        if let rate = push.message.rate, !app.keepsPace(push, rate: rate, now: now) {
            return lane.settled.append(.released(push))
        }
        lane.inFlight += 1
        if !breaker.isClosed {
            breaker.beginProbe()
            probe = push.id
        }
        quota.sending(now: uptime)
        link.send(push) { [self] answer in
            lane.inFlight -= 1
            let answeredAt = dispatcher.clock.now
            lane.settled.append(
                dispatcher.policy.settle(
                    push, sentAt: now, answer: answer, fallback: &fallback, now: answeredAt, jitter: dispatcher.jitter))
            if answer.status != nil { timings.answers.add(answeredAt - now) }
            if answer.verdict == .accepted { timings.lags.add(answeredAt - push.context.dueAt) }
            if link === self.link { updateHolds(after: answer, to: push) }
            dispatcher.activate(app)
        }
    }

    /// A settlement that parks the push, or nil if its destination has room. The log shows the destination's trouble while the push waits.
    private func parking(_ push: Push, in lane: Lane.Kind) -> Settlement? {
        guard let branches else { return nil }
        let destination: Destination = branches.destination(of: push)
        let vacancy: Vacancy = branches.vacancy(at: destination)
        guard vacancy.room(for: lane) == 0 else { return nil }
        var report: Report = push.report
        if let trouble = vacancy.trouble, report.attempts == 0 {
            report.reason = trouble.reason
            report.detail = trouble.detail
        }
        return Settlement(push, .parked(for: destination), report: report)
    }

    private func updateHolds(after answer: Answer, to push: Push) {
        guard answer.verdict != .accepted || !breaker.isClosed || quota.hasEvidence, let provider else { return }
        let uptime: TimeSpan = dispatcher.clock.uptime
        func restUntil(afterFailures count: Int) -> TimeSpan {
            uptime + dispatcher.policy.probing.delay(afterFailures: count, jitter: dispatcher.jitter())
        }
        quota.answered(answer.verdict, for: push.token, now: uptime) { provider.trouble(answer, in: route.environment) }
        // An answer to a push that was sent before the breaker opened says nothing new.
        guard breaker.isClosed || probe == push.id else { return }
        probe = nil
        switch answer.verdict {
        case .credentialRefused, .wrongEnvironment:
            breaker.trip(provider.trouble(answer, in: route.environment), restUntil: restUntil)
        // Only the provider's word on the push itself shows the credential to be good. Without a status, the push never left.
        case .accepted, .tokenGone, .tokenUnknown: breaker.reset()
        case .rejected where answer.status != nil: breaker.reset()
        case .rejected, .notSent, .retry, .overQuota, .serverError:
            if !breaker.isClosed { breaker.rest(until: restUntil(afterFailures: breaker.failures)) }
        }
    }
}
