import Basics
import EventLoop
import Model

/// Gathers jobs while the last commit is on its way to the disk, and commits them together. One fsync so serves as many
/// requests as came during the one before, with no timer to wait for when there are few.
///
/// Light jobs go into the next commit. Heavy ones take turns, so that no commit is long. Where the storage has a second
/// writer, heavy jobs and the dispatcher's bulk rounds go there, and light ones never wait for them.
@Loop
final class GroupCommit {
    enum Weight {
        /// In rows, roughly.
        case cost(Int)
        /// Heavy work that has been cut to `batchSize`, and so need not wait for its turn.
        case batch
    }

    private struct Call {
        let job: Job
        let cost: Int
        let end: @Loop ((any Error)?) -> Void

        var isSingleSend: Bool { if case .send = job { true } else { false } }
    }

    /// Up to this cost a job is light.
    private static let lightCost: Int = 16
    /// How many light jobs one commit takes. Each may need a lock, of which a server has only some thousands.
    private static let lightLimit: Int = 1024
    /// So many single sends, in the commit under way and the next, are a stream.
    private static let streamLength: Int = 16
    /// How long after a small send others are expected.
    private static let smallSendWindow: TimeSpan = .milliseconds(250)
    /// A commit that has taken this long is stuck.
    private static let patience: TimeSpan = .seconds(6)

    var apps: AppDirectory = AppDirectory()
    var observers: [@Loop (Changes) -> Void] = []
    /// How many pushes the dispatcher can take at once, in each lane of an app.
    var roomProvider: @Loop (_ app: String) -> [(lane: Lane, room: Int)] = { _ in [] }
    /// Set from a failed commit until a probe succeeds. Jobs are refused at once meanwhile.
    private(set) var failure: StoreUnavailable?

    /// The first takes the light jobs, and the last the others.
    private let writers: [Writer]
    private let clock: any Clock
    private let logger: Logger
    private var light: [Call] = []
    private var batches: [Call] = []
    private var heavy: ArraySlice<Call> = []
    private var uncommittedSends: Int = 0
    private var isClosed: Bool = false
    private var smallSendsExpectedUntil: TimeSpan = .zero

    init(storage: any Storage, clock: any Clock, logger: Logger) {
        writers = storage.writers.map { Writer(Committer(storage: $0, salt: storage.salt, logger: logger)) }
        self.clock = clock
        self.logger = logger
    }

    var isOpen: Bool { !isClosed }
    var isStreaming: Bool { uncommittedSends >= Self.streamLength }
    var isStuck: Bool { writers.contains { $0.startedAt.map { clock.uptime - $0 >= Self.patience } == true } }
    var hasBulkWriter: Bool { writers.count > 1 }

    /// How many rows of heavy work one commit takes. With one writer, a small send sits through two commits and waits for
    /// two more. So while there are any, commits are kept short, at the price of having more of them.
    var batchSize: Int { !hasBulkWriter && clock.uptime < smallSendsExpectedUntil ? 200 : 1000 }

    /// Returns once the job's changes are on disk.
    func commit(_ job: Job, _ weight: Weight = .cost(1)) async throws {
        var outcome: (any Error)? = failure
        if let outcome { throw outcome }
        await withUnsafeContinuation { continuation in
            commit(job, weight) { failure in
                outcome = failure
                Loop.resume(continuation)
            }
        }
        if let outcome { throw outcome }
    }

    /// Calls `end` once the job's changes are on disk, or with the reason why they are not.
    func commit(_ job: Job, _ weight: Weight, then end: @escaping @Loop ((any Error)?) -> Void) {
        if let failure { return end(failure) }
        if case .send = job { uncommittedSends += 1 }
        var writer: Writer = writers[writers.count - 1]
        switch weight {
        case .cost(let cost) where cost <= Self.lightCost:
            light.append(Call(job: job, cost: cost, end: end))
            writer = writers[0]
        case .cost(let cost): heavy.append(Call(job: job, cost: cost, end: end))
        case .batch: batches.append(Call(job: job, cost: 0, end: end))
        }
        if !exchange(&writer.isBusy, with: true) { Loop.atEndOfTurn { [writer] in self.commitGathered(on: writer) } }
    }

    /// Passes on what has been changed, by another node or by one of the writers. `withdrawnMeanwhile` is old news to all
    /// but the pushes that this commit has claimed. If the writers heard it again, they would hand it to and fro.
    func hear(_ changes: Changes, withdrawnMeanwhile: Withdrawals = Withdrawals()) {
        for writer in writers where writer.startedAt != nil { writer.withdrawnMeanwhile.formUnion(changes.withdrawals) }
        var changes: Changes = changes
        changes.withdrawals.formUnion(withdrawnMeanwhile)
        for observer in observers { observer(changes) }
    }

    /// Waits for the commits that are under way. Every later job is refused.
    func close() async {
        // If they cannot commit, nothing is under way.
        for weight: Weight in [.batch, .cost(1)] { try? await commit(.step { _ in }, weight) }
        isClosed = true
        failure = .closed
        observers = []
        roomProvider = { _ in [] }
        for writer in writers { await writer.drain() }
    }

    private func commitGathered(on writer: Writer) {
        let calls: [Call] = nextGroup(for: writer)
        guard !calls.isEmpty else {
            writer.isBusy = false
            return
        }
        let request: Committer.Request = Committer.Request(
            jobs: calls.map(\.job), apps: apps, room: room(for: calls), now: clock.now)
        writer.commit(request, uptime: clock.uptime) { [self] outcome in
            finish(calls, with: outcome, on: writer)
            // After the callers have run, so that what they write next is in the next commit.
            Loop.atEndOfTurn { self.commitGathered(on: writer) }
        }
    }

    private func nextGroup(for writer: Writer) -> [Call] {
        if let failure { refuseGathered(with: failure) }
        var calls: [Call] = writer === writers.first ? exchange(&light, with: []) : []
        if calls.count > Self.lightLimit {
            light = Array(calls[Self.lightLimit...])
            calls.removeLast(light.count)
        }
        if calls.contains(where: \.isSingleSend) { smallSendsExpectedUntil = clock.uptime + Self.smallSendWindow }
        guard writer === writers.last else { return calls }
        calls += exchange(&batches, with: [])
        var budget: Int = batchSize
        while budget > 0, let call = heavy.popFirst() {
            calls.append(call)
            budget -= call.cost
        }
        // A slice keeps all that it was cut from, large requests too.
        if heavy.startIndex > 0, heavy.count < 64 || heavy.startIndex > heavy.count { heavy = Array(heavy)[...] }
        return calls
    }

    private func refuseGathered(with failure: StoreUnavailable) {
        for call in exchange(&light, with: []) + exchange(&batches, with: []) + exchange(&heavy, with: []) {
            end(call, with: failure)
        }
    }

    private func room(for calls: [Call]) -> [LaneID: Int] {
        let sending: [AppID] = calls.compactMap { call in
            switch call.job {
            case .send(let request): request.app
            case .sends(let requests): requests.first?.app
            case .edit, .people, .receipt, .step: nil
            }
        }
        return apps.byID(sending.distinct.compactMap { apps.names[$0] }.flatMap(roomProvider))
    }

    private func finish(_ calls: [Call], with outcome: Committer.Outcome, on writer: Writer) {
        for changes in outcome.changes { hear(changes, withdrawnMeanwhile: writer.withdrawnMeanwhile) }
        if let outage = outcome.outage, failure == nil {
            logger.error(
                "cannot write to the database; refusing writes and holding pushes until it can",
                ["cause": outage.description])
            failure = outage
            scheduleProbe(on: writer)
        }
        for (index, call) in calls.enumerated() { end(call, with: outcome.failures[index]) }
    }

    private func end(_ call: Call, with failure: (any Error)?) {
        if call.isSingleSend { uncommittedSends -= 1 }
        call.end(failure)
    }

    private func scheduleProbe(on writer: Writer) {
        clock.after(.seconds(1)) { [self] in
            guard !isClosed else { return }
            let request: Committer.Request = Committer.Request(
                jobs: [.step { try $0.storage.probe() }], apps: apps, room: [:], now: clock.now)
            writer.commit(request, uptime: clock.uptime) { [self] outcome in
                guard outcome.failures.isEmpty, !isClosed else { return scheduleProbe(on: writer) }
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
