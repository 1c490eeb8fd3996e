import Basics
import EventLoop
import Model

/// What the dispatcher asks of one commit, done in the order of these fields. What comes of it is in the commit's `Changes`.
package struct DispatchRound: Sendable {
    package var settlements: [(lane: Lane, settled: [Settlement])] = []
    /// Whether to find all the work that there is, and take over the claims of nodes that are gone.
    package var surveys: Bool = false
    package var runsTimers: Bool = false
    package var claims: [(queue: Changes.Queue, limit: Int)] = []
    /// The audiences to read on, and by how many recipients.
    package var fanOuts: [(audience: Changes.Audience, limit: Int)] = []
    /// How many of the pushes that the round makes can be claimed at once.
    package var room: [(lane: Lane, room: Int)] = []
    /// Whether it is all heavy work, for the writer that has no other.
    package var isBulk: Bool = false

    package init() {}

    var isEmpty: Bool { settlements.isEmpty && !surveys && !runsTimers && claims.isEmpty && fanOuts.isEmpty }
}

/// The dispatcher's side of the engine.
@Loop
package protocol WorkSource: AnyObject, Sendable {
    /// How many rows of heavy work one commit should take just now.
    var batchSize: Int { get }
    /// Whether a bulk round can commit beside other work, without delaying it.
    var hasBulkWriter: Bool { get }
    /// Whether sends are streaming in and none of their callers waits for an outcome, so that recording can be put off.
    var isStreaming: Bool { get }

    /// If it throws, it has done none of it. No push is given out twice while its claim stands, and a crash ends every claim.
    func run(_ round: DispatchRound) async throws
    func observe(_ observer: @escaping @Loop (Changes) -> Void)
    /// `provider` says how many new pushes each lane of an app can take. That many are claimed in the commit that accepts them.
    func offerRoom(_ provider: @escaping @Loop (_ app: String) -> [(lane: Lane, room: Int)])
}

extension Engine: WorkSource {
    package var batchSize: Int { commits.batchSize }
    package var hasBulkWriter: Bool { commits.hasBulkWriter }
    package var isStreaming: Bool { commits.isStreaming && !isOutcomeAwaited }

    package func run(_ round: DispatchRound) async throws {
        do { try await commit(round) } catch let error as StorageError where error.kind == .refused {
            try await runInPieces(round)
        }
    }

    /// One damaged row must not stop all sending. What meets it is put off, and the commit has logged why.
    private func runInPieces(_ round: DispatchRound) async throws {
        var settling: DispatchRound = DispatchRound()
        settling.settlements = round.settlements
        settling.isBulk = round.isBulk
        try await commit(settling)

        let retryAt: Timestamp = clock.now + .seconds(10)
        var putOff: Changes = Changes()
        func succeeds(_ fill: (inout DispatchRound) -> Void) async -> Bool {
            var piece: DispatchRound = DispatchRound()
            piece.isBulk = round.isBulk
            fill(&piece)
            return (try? await commit(piece)) != nil
        }
        if round.surveys, await !succeeds({ $0.surveys = true }) {
            clock.after(retryAt - clock.now) { [commits] in commits.hear(.survey) }
        }
        if round.runsTimers, await !succeeds({ $0.runsTimers = true }) { putOff.nextTimer = retryAt }
        for claim in round.claims where await !succeeds({ $0.claims = [claim] }) { putOff.due[claim.queue] = retryAt }
        for fanOut in round.fanOuts where await !succeeds({ $0.fanOuts = [fanOut] }) {
            putOff.fanOuts[fanOut.audience] = retryAt
        }
        commits.hear(putOff)
    }

    private func commit(_ round: DispatchRound) async throws {
        try await commits.commit(
            .step { [batchSize] in try round.run(in: $0, batchSize: batchSize) }, round.isBulk ? .batch : .cost(1))
    }

    package func offerRoom(_ provider: @escaping @Loop (String) -> [(lane: Lane, room: Int)]) {
        commits.roomProvider = provider
    }
}

extension DispatchRound {
    private static let recoveryLimit: Int = 2000

    fileprivate func run(in work: UnitOfWork, batchSize: Int) throws {
        let apps: AppDirectory = work.apps
        try Settling(work).settle(settlements.compactMap { lane, settled in apps.id(of: lane).map { ($0, settled) } })
        if surveys { try survey(in: work) }
        if runsTimers { try Timers(work, budget: batchSize).run() }
        try Claiming(work).claim(
            claims.compactMap { queue, limit in
                apps.id(of: queue.lane).map { (QueueID(lane: $0, flow: queue.flow), limit) }
            })
        guard !fanOuts.isEmpty else { return }

        for (lane, count) in apps.byID(room) { work.room[lane] = count }
        let ids: [NotificationID] = fanOuts.map(\.audience.notification)
        let notifications: Deferred<Void> = try work.load(ids)
        let messages: Deferred<Void> = try work.loadMessages(ids)
        try notifications.get()
        try messages.get()
        for (audience, limit) in fanOuts {
            // Other nodes tell of every fan-out, even of an app that this one lacks or has yet to load.
            guard let notification = work[audience.notification], apps.profiles[notification.record.app] != nil
            else { continue }
            work.changes.fanOuts[audience] = try FanOutStep(work, notification).read(limit: limit)
        }
    }

    private func survey(in work: UnitOfWork) throws {
        let heads: Deferred<[QueueHead]> = try work.storage.queueHeads()
        let fanOuts: Deferred<[FanOut]> = try work.storage.fanOuts()
        let nextTimer: Deferred<Timestamp?> = try work.storage.nextTimer()
        let pauses: Deferred<[String: AppPause]> = try work.storage.appPauses()
        let hasMoreAbandoned: Bool = try Settling(work).recoverAbandoned(limit: Self.recoveryLimit)
        work.changes.needsSurvey = work.changes.needsSurvey || hasMoreAbandoned
        work.changes.pauses = try pauses.get()
        for head in try heads.get() { work.noteDue(head.queue, at: head.due) }
        for fanOut in try fanOuts.get() { work.noteDue(fanOut, at: work.now) }
        work.changes.nextTimer = earliest(work.changes.nextTimer, try nextTimer.get())
    }
}
