import Basics
import EventLoop
import Model

/// What the dispatcher knows of one app's work, and how it cuts a round from that to fit a grant.
@Loop
final class AppDispatcher {
    /// While sends stream in, their answers are recorded this many at a time, or after this long. Recording rewrites a dozen pages, however
    /// few answers there are.
    private static let lingerCount: Int = 256
    static let lingerTime: TimeSpan = .milliseconds(20)
    private static let paceSlack: TimeSpan = .milliseconds(250)
    private static let flowsAtOnce: Int = 8
    /// How many fan-outs are looked at to find one that may be read.
    private static let fanOutsTried: Int = 16

    let id: AppID
    var senders: [RouteSender] = []
    /// The audiences that are not yet wholly read.
    var fanOuts = Rotation<FanOut>()
    var nextTimer: Timestamp?
    var pause: AppPause?
    /// The lines in which the app has a job. Each line has at most one at a time.
    var busyLines: [Line] = []
    /// Whether the app is in the dispatcher's `active` list.
    var isActive: Bool = false
    /// The uptimes since which fan-outs have waited for one provider while another was ready.
    private var heldUpSince: [FanOut: TimeSpan] = [:]
    /// Pacers for the paced notifications that have just sent. They follow when pushes really left, not when they were claimed.
    private var pacers: [NotificationID: Pacer] = [:]
    /// How many pacers were left when the idle ones were last dropped.
    private var livePacers: Int = 1

    init(id: AppID) { self.id = id }

    var isPaused: Bool { pause?.isPaused == true }
    var isIdle: Bool { busyLines.isEmpty && senders.allSatisfy(\.isIdle) }
    var isDormant: Bool { busyLines.isEmpty && fanOuts.isEmpty && nextTimer == nil && senders.allSatisfy(\.isDormant) }

    /// The time until each event that the app is waiting for.
    func waits(now: Timestamp, uptime: TimeSpan) -> [TimeSpan] {
        let times: [Timestamp?] = senders.flatMap { $0.lanes.map(\.flows.nextDue) } + [fanOuts.nextDue, nextTimer]
        let uptimes: [TimeSpan?] =
            senders.flatMap {
                [$0.nextAllowance(uptime: uptime), $0.buffer(of: .small).lingeringSince.map { $0 + Self.lingerTime }]
            } + heldUpSince.values.map { $0 + FanOutPace.patience }
        return times.compactMap { $0.map { $0 - now } } + uptimes.compactMap { $0.map { $0 - uptime } }
    }

    /// About how many rows a round could use. Zero when there is surely nothing to do.
    func demand(in tier: Tier, mayClaim: Bool) -> Int {
        var rows: Int = mayClaim && tier == .bulk && fanOuts.dueCount > 0 ? RouteSender.claimLimit : 0
        for sender in senders {
            for lane in sender.lanes where lane.kind.tier == tier {
                rows += lane.settled.count + (mayClaim && lane.hasQueued ? RouteSender.claimLimit : 0)
            }
        }
        return rows
    }

    /// Plans a round that fits the budget. The lanes share its rows, and the flows that are due share their lane's.
    func plan(_ tier: Tier, within budget: Budget, mayClaim: Bool, mayLinger: Bool, now: Timestamp, uptime: TimeSpan)
        -> DispatchRound
    {
        let lanes: [(sender: RouteSender, buffer: LaneBuffer)] = senders.flatMap { sender in
            sender.lanes.filter { $0.kind.tier == tier }.map { (sender, $0) }
        }
        var round = DispatchRound()
        let recording: [LaneBuffer] = lanes.map(\.buffer).filter {
            !$0.settled.isEmpty && !lingers($0, mayLinger, uptime)
        }
        let recordingShare: Int = max(1, fairShare(of: budget.rows, among: recording.map(\.settled.count)))
        for buffer in recording { round.settlements += buffer.takeSettled(atMost: recordingShare) }
        guard mayClaim, budget.bytes > 0 else { return round }

        // What is claimed now must be recorded by the next round, so at a steady pace claiming and recording each take half of the rows.
        let rows: Int = max(1, min(max(budget.rows - round.settlements.count, budget.rows / 4), budget.rows / 2))
        var reading: FanOutReading? = tier == .bulk ? takeReading(now: now, uptime: uptime) : nil
        let claiming: [(sender: RouteSender, buffer: LaneBuffer)] = lanes.filter(\.buffer.hasQueued)
        let wanted: [Int] = claiming.map { $0.sender.batchSize(for: $0.buffer, uptime: uptime) }
        let share: Int = max(1, fairShare(of: rows, among: wanted + (reading.map { [$0.limit] } ?? [])))
        for ((sender, buffer), size) in zip(claiming, wanted) {
            let isShared: Bool = reading != nil && buffer === sender.bulkLane
            round.claims += claims(from: buffer, of: sender, limit: min(size, share), besideReading: isShared, now: now)
        }
        guard let limit = reading?.limit else { return round }
        reading?.limit = min(limit, share)
        round.reading = reading
        round.room = senders.map { sender in
            let lane: Lane = sender.bulkLane.lane
            let claimed: Int = round.claims.reduce(0) { $0 + ($1.queue.lane == lane ? $1.limit : 0) }
            return (lane, sender.room(in: sender.bulkLane, uptime: uptime) - claimed)
        }
        return round
    }

    /// To call when a round is over. If it failed, its settlements are kept for the next.
    func end(_ round: DispatchRound, isCommitted: Bool) {
        for claim in round.claims { buffer(of: claim.queue.lane)?.isClaiming = false }
        guard !isCommitted else { return }
        for settlement in round.settlements { buffer(of: settlement.push.lane)?.settled.append(settlement) }
    }

    /// Whether a paced push may be sent now. It had its turn when it was claimed, but pushes that a stalled provider has held since then
    /// must not all leave together.
    func keepsPace(_ push: Push, rate: Int, now: Timestamp) -> Bool {
        if pacers.count > 2 * livePacers {
            pacers = pacers.filter { $0.value.spentUntil / 1000 > now.milliseconds }
            livePacers = pacers.count + 1
        }
        var pacer: Pacer = pacers[push.notification]?.corrected(now: now) ?? Pacer()
        let hasTurn: Bool = pacer.delay(rate: rate, now: now) == nil
        pacers[push.notification] = pacer
        return hasTurn || now - push.record.queuedAt < Self.paceSlack
    }

    func buffer(of lane: Lane) -> LaneBuffer? {
        senders.first { $0.route.provider == lane.provider && $0.route.environment == lane.environment }?
            .buffer(of: lane.kind)
    }

    /// Whether the recording of a lane's answers is put off.
    private func lingers(_ buffer: LaneBuffer, _ mayLinger: Bool, _ uptime: TimeSpan) -> Bool {
        let since: TimeSpan = buffer.lingeringSince.take() ?? uptime
        guard mayLinger, buffer.kind == .small, !buffer.hasQueued, buffer.settled.count < Self.lingerCount,
            uptime - since < Self.lingerTime
        else { return false }
        buffer.lingeringSince = since
        return true
    }

    private func claims(
        from buffer: LaneBuffer, of sender: RouteSender, limit: Int, besideReading: Bool, now: Timestamp
    )
        -> [(queue: QueueID, limit: Int)]
    {
        let flows: [(flow: Flow, room: Int)] = (0..<min(Self.flowsAtOnce, limit)).compactMap { _ in
            sender.takeNextFlow(of: buffer, now: now)
        }
        guard !flows.isEmpty else { return [] }
        buffer.isClaiming = true
        buffer.keptBack = 0
        let share: Int = max(1, limit / (flows.count + (besideReading ? 1 : 0)))
        return flows.map { (QueueID(lane: buffer.lane, flow: $0.flow), min(share, $0.room)) }
    }

    /// The next fan-out whose providers are ready for more.
    private func takeReading(now: Timestamp, uptime: TimeSpan) -> FanOutReading? {
        for _ in 0..<min(fanOuts.dueCount, Self.fanOutsTried) {
            guard let fanOut = fanOuts.takeNext() else { break }
            let since: TimeSpan = heldUpSince.removeValue(forKey: fanOut) ?? uptime
            let routes: [FanOutPace.RouteState] = senders.compactMap { $0.state(for: fanOut.flow, uptime: uptime) }
            switch FanOutPace.decide(fanOut, on: routes, heldUpFor: uptime - since) {
            case .read(let reading): return reading
            case .heldUp: heldUpSince[fanOut] = since
            case .wait: break
            }
            fanOuts.add(fanOut, due: now, now: now)
        }
        return nil
    }
}
