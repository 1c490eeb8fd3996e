import Basics
import EventLoop
import Model

/// Makes up one `DispatchRound`. Small lanes get all that they want. Bulk work shares a budget that keeps the commit short,
/// and within a lane the flows that are due share its room.
@Loop
struct RoundPlan {
    private static let flowsAtOnce: Int = 8
    /// How many of an app's fan-outs are looked at to find one that may be read.
    private static let fanOutsTried: Int = 16

    /// While sends stream in, their answers are recorded this many at a time, or after this long. Recording rewrites a dozen
    /// pages however few it records.
    private static let lingerCount: Int = 256
    static let lingerTime: TimeSpan = .milliseconds(20)

    var round: DispatchRound = DispatchRound()
    let track: Track
    private let now: Timestamp
    private let uptime: TimeSpan
    private let batchSize: Int
    private var claimBudget: Int
    private var settlementBudget: Int
    private var settling: [LaneBuffer] = []
    private var claiming: [LaneBuffer] = []
    /// What each bulk lane could still take after its claims.
    private var spare: [ObjectIdentifier: Int] = [:]

    init(_ track: Track, now: Timestamp, uptime: TimeSpan, batchSize: Int) {
        self.track = track
        round.isBulk = track == .bulk
        self.now = now
        self.uptime = uptime
        self.batchSize = batchSize
        claimBudget = batchSize
        settlementBudget = 2 * batchSize
    }

    mutating func addSettlements(of sender: RouteSender, mayLinger: Bool) {
        for buffer in sender.lanes where track.includes(buffer.kind) && !buffer.settled.isEmpty {
            let since: TimeSpan = buffer.lingeringSince.take() ?? uptime
            if mayLinger, buffer.kind == .small, !buffer.hasQueued, buffer.settled.count < Self.lingerCount,
                uptime - since < Self.lingerTime
            {
                buffer.lingeringSince = since
                continue
            }
            let count: Int = buffer.kind.isBulk ? min(buffer.settled.count, settlementBudget) : buffer.settled.count
            guard count > 0 else { continue }
            if buffer.kind.isBulk { settlementBudget -= count }
            let settled: [Settlement] =
                count == buffer.settled.count
                ? exchange(&buffer.settled, with: []) : Array(buffer.settled.prefix(count))
            buffer.settled.removeFirst(min(count, buffer.settled.count))
            round.settlements.append((buffer.lane, settled))
            settling.append(buffer)
        }
    }

    /// A lane whose answers have not all been recorded claims nothing, which bounds what a crash can repeat.
    mutating func addClaims(of sender: RouteSender, besideFanOut: Bool) {
        for buffer in sender.lanes where track.includes(buffer.kind) && buffer.hasQueued && buffer.settled.isEmpty {
            let limit: Int = min(sender.claimLimit(for: buffer, uptime: uptime), buffer.kind.isBulk ? batchSize : .max)
            guard !buffer.kind.isBulk || claimBudget > 0 else { continue }
            let flows: [(flow: Flow, room: Int)] = (0..<min(Self.flowsAtOnce, limit)).compactMap { _ in
                sender.takeNextFlow(of: buffer, now: now)
            }
            guard !flows.isEmpty else { continue }
            let share: Int = max(1, limit / (flows.count + (besideFanOut && buffer.kind == .bulk ? 1 : 0)))
            var claimed: Int = 0
            for (flow, room) in flows {
                round.claims.append((Changes.Queue(lane: buffer.lane, flow: flow), min(share, room)))
                claimed += min(share, room)
            }
            // A lane that is limited to a few at a time leaves the budget to the others.
            if buffer.kind.isBulk { claimBudget -= claimed / 2 }
            spare[ObjectIdentifier(buffer)] = limit - claimed
            buffer.isClaiming = true
            claiming.append(buffer)
        }
    }

    /// Reads on in the next of an app's audiences that has nothing left waiting for a working route. `senders` are the app's.
    mutating func addFanOut(from audiences: inout Rotation<Changes.Audience>, senders: [RouteSender]) {
        guard round.fanOuts.isEmpty else { return }
        var limit: Int = batchSize
        var working: [LaneBuffer] = []
        var rooms: [(lane: Lane, room: Int)] = []
        for sender in senders {
            let buffer: LaneBuffer = sender.bulkLane
            let room: Int =
                spare[ObjectIdentifier(buffer)]
                ?? (buffer.settled.isEmpty ? sender.claimLimit(for: buffer, uptime: uptime) : 0)
            rooms.append((buffer.lane, room))
            guard sender.health?.state == .ok else { continue }
            working.append(buffer)
            // Beside a backlog it reads a little even without room, so as to have a place in the lane's rotation.
            let hasBacklog: Bool = buffer.hasQueued || buffer.isClaiming
            if !buffer.isIdle || hasBacklog {
                limit = min(limit, hasBacklog ? max(room, FanOutPlan.namesPerPart) : room)
            }
        }
        guard limit > 0 else { return }
        for _ in 0..<min(audiences.dueCount, Self.fanOutsTried) {
            guard let audience = audiences.takeNext() else { break }
            let isBacklogged: Bool = working.contains { buffer in
                buffer.flows.isDue(audience.flow)
                    || round.claims.contains { $0.queue == Changes.Queue(lane: buffer.lane, flow: audience.flow) }
            }
            guard isBacklogged else {
                round.fanOuts.append((audience, limit))
                round.room += rooms
                return
            }
            audiences.add(audience, due: now, now: now)
        }
    }

    /// To call when the round is over. If it failed, the settlements are kept for the next.
    func end(isCommitted: Bool) {
        for buffer in claiming { buffer.isClaiming = false }
        guard !isCommitted else { return }
        for (buffer, entry) in zip(settling, round.settlements) { buffer.settled += entry.settled }
    }
}
