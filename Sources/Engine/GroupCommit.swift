import Basics
import EventLoop
import Model

/// Gathers jobs while the last commit is on its way to the disk, and commits them together. One fsync so serves as many
/// requests as came during the one before, with no timer to wait for when there are few.
///
/// Light jobs all go into the next commit. Heavy ones take turns, so that no commit is long.
@Loop
final class GroupCommit {
    private struct Call {
        let job: Job
        let cost: Int
        let end: @Loop ((any Error)?) -> Void

        var isSingleSend: Bool { if case .send = job { true } else { false } }
    }

    /// Costs are in rows, roughly. Up to this a job is light.
    private static let lightCost: Int = 16
    /// So many single sends, in the commit under way and the next, are a stream.
    private static let streamLength: Int = 16
    /// How long after a small send others are expected.
    private static let smallSendWindow: TimeSpan = .milliseconds(250)

    var apps: AppDirectory = AppDirectory()
    var observers: [@Loop (Changes) -> Void] = []
    /// How many pushes the dispatcher can take at once, in each lane of an app.
    var roomProvider: @Loop (_ app: String) -> [(lane: Lane, room: Int)] = { _ in [] }
    /// Set from a failed commit until a probe succeeds. Jobs are refused at once meanwhile.
    private(set) var failure: StoreUnavailable?

    private let committer: Committer
    private let worker: Worker = Worker(name: "store-writer")
    private let clock: any Clock
    private let logger: Logger
    private var light: [Call] = []
    private var heavy: ArraySlice<Call> = []
    private var uncommittedSends: Int = 0
    private var isBusy: Bool = false
    private var isClosed: Bool = false
    private var smallSendsExpectedUntil: TimeSpan = .zero
    /// What other nodes have withdrawn during the commit that is under way. It may concern what that commit claims.
    private var withdrawnMeanwhile: Withdrawals = Withdrawals()

    init(storage: any Transaction, salt: Int, clock: any Clock, logger: Logger) {
        committer = Committer(storage: storage, salt: salt, logger: logger)
        self.clock = clock
        self.logger = logger
    }

    var isOpen: Bool { !isClosed }
    var isStreaming: Bool { uncommittedSends >= Self.streamLength }

    /// How many rows of heavy work one commit takes. A small send sits through two commits and waits for two more, so while
    /// there are any, commits are kept short, at the price of having more of them.
    var batchSize: Int { clock.uptime < smallSendsExpectedUntil ? 200 : 1000 }

    /// Returns once the job's changes are on disk.
    func commit(_ job: Job, cost: Int = 1) async throws {
        var outcome: (any Error)? = failure
        if let outcome { throw outcome }
        await withUnsafeContinuation { continuation in
            commit(job, cost: cost) { failure in
                outcome = failure
                Loop.resume(continuation)
            }
        }
        if let outcome { throw outcome }
    }

    /// Calls `end` once the job's changes are on disk, or with the reason why they are not.
    func commit(_ job: Job, cost: Int, then end: @escaping @Loop ((any Error)?) -> Void) {
        if let failure { return end(failure) }
        let call: Call = Call(job: job, cost: cost, end: end)
        if call.isSingleSend { uncommittedSends += 1 }
        if cost <= Self.lightCost { light.append(call) } else { heavy.append(call) }
        if !exchange(&isBusy, with: true) { Loop.atEndOfTurn { self.commitGathered() } }
    }

    /// Passes on what another node has changed.
    func hear(_ changes: Changes) {
        if isBusy { withdrawnMeanwhile.formUnion(changes.withdrawals) }
        for observer in observers { observer(changes) }
    }

    /// Waits for the commit that is under way. Every later job is refused.
    func close() async {
        try? await commit(.step { _ in })  // If it cannot commit, nothing is under way.
        isClosed = true
        failure = .closed
        observers = []
        roomProvider = { _ in [] }
        try? await worker.run {}  // It fails only without a thread, and nothing is then under way.
    }

    private func commitGathered() {
        let calls: [Call] = nextGroup()
        guard !calls.isEmpty else {
            isBusy = false
            return
        }
        withdrawnMeanwhile = Withdrawals()
        let request: Committer.Request = Committer.Request(
            jobs: calls.map(\.job), apps: apps, room: room(for: calls), now: clock.now)
        worker.start { [committer] in
            committer.commit(request)
        } then: { [self] outcome in
            finish(calls, with: outcome)
            // After the callers have run, so that what they write next is in the next commit.
            Loop.atEndOfTurn { self.commitGathered() }
        }
    }

    private func nextGroup() -> [Call] {
        var calls: [Call] = exchange(&light, with: [])
        if let failure {
            for call in calls + exchange(&heavy, with: []) { end(call, with: failure) }
            return []
        }
        if calls.contains(where: \.isSingleSend) {
            smallSendsExpectedUntil = clock.uptime + Self.smallSendWindow
        }
        var budget: Int = batchSize
        while budget > 0, let call = heavy.popFirst() {
            calls.append(call)
            budget -= call.cost
        }
        // A slice keeps all that it was cut from, large requests too.
        if heavy.startIndex > 0, heavy.count < 64 || heavy.startIndex > heavy.count { heavy = Array(heavy)[...] }
        return calls
    }

    private func room(for calls: [Call]) -> [LaneID: Int] {
        var sending: Set<AppID> = []
        var last: AppID?
        for call in calls {
            let app: AppID? =
                switch call.job {
                case .send(let request): request.app
                case .sends(let requests): requests.first?.app
                case .edit, .receipt, .step: nil
                }
            if let app, exchange(&last, with: app) != app { sending.insert(app) }
        }
        return apps.byID(sending.compactMap { apps.names[$0] }.flatMap(roomProvider))
    }

    private func finish(_ calls: [Call], with outcome: Committer.Outcome) {
        for var changes in outcome.changes {
            changes.withdrawals.formUnion(withdrawnMeanwhile)
            for observer in observers { observer(changes) }
        }
        if let outage = outcome.outage, failure == nil {
            logger.error(
                "cannot write to the database; refusing writes and holding pushes until it can",
                ["cause": outage.description])
            failure = outage
            scheduleProbe()
        }
        for (index, call) in calls.enumerated() { end(call, with: outcome.failures[index]) }
    }

    private func end(_ call: Call, with failure: (any Error)?) {
        if call.isSingleSend { uncommittedSends -= 1 }
        call.end(failure)
    }

    private func scheduleProbe() {
        clock.after(.seconds(1)) { [self] in
            guard !isClosed else { return }
            let request: Committer.Request = Committer.Request(
                jobs: [.step { try $0.storage.probe() }], apps: apps, room: [:], now: clock.now)
            worker.start { [committer] in
                committer.commit(request)
            } then: { [self] outcome in
                guard outcome.failures.isEmpty, !isClosed else { return scheduleProbe() }
                failure = nil
                logger.info("the database can be written again")
                // The commit that failed may have happened after all.
                hear(.survey)
            }
        }
    }
}

/// The database cannot be written or read just now.
package struct StoreUnavailable: Error, CustomStringConvertible {
    static var closed: StoreUnavailable { StoreUnavailable("the database is closed") }

    /// Holds none of the callers' data.
    package let description: String

    package init(_ description: String) { self.description = description }
}
