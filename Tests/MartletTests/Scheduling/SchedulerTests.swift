import Basics
import Model
import Testing

@testable import Engine

/// The scheduler against apps whose jobs have every shape, with no database.
struct SchedulerTests {
    private struct Job {
        let number: Int
        /// What it turns out to cost.
        let rows: Int
    }

    /// One line's endless stream of jobs.
    private struct Stream {
        let line: Line
        let stated: Int
        let costs: ClosedRange<Int>
        var added = 0
        var done = 0
        var rows = 0
    }

    private var scheduler = Scheduler<Job>(hasBulkWriter: true)
    private var streams: [Stream] = []

    /// Sends state only part of their cost, and yield when their grant is spent. Other jobs state it all, and cannot yield.
    private mutating func addStreams(apps: Int, tier: Tier, random: inout SeededRandom) {
        for app in 1...apps {
            let stated = random.pick([2, 2, 21, 101])
            let costs = random.pick([stated...stated, stated...max(stated, 101), 101...101])
            streams.append(Stream(line: Line(app, tier, .sends), stated: stated, costs: costs))
            guard random.chance(50) else { continue }
            let size = random.pick([4, 100, 1000, 4000])
            streams.append(Stream(line: Line(app, tier, .other), stated: size, costs: size...size))
        }
    }

    /// Does one commit as a writer would, and returns its rows and the lines that had a turn.
    @discardableResult
    private mutating func commit(_ tier: Tier, random: inout SeededRandom) -> (rows: Int, lines: Set<Line>) {
        for place in streams.indices {
            while (streams[place].added - streams[place].done) * streams[place].stated < 5000 {
                let job = Job(number: streams[place].added, rows: .random(in: streams[place].costs, using: &random))
                scheduler.add(job, to: streams[place].line, rows: streams[place].stated)
                streams[place].added += 1
            }
        }
        let turns = scheduler.plan([tier], now: .zero)
        var total = 0
        for turn in turns {
            let meter = Meter(turn.grant)
            let place = streams.firstIndex { $0.line == turn.grant.line }
            var rest = turn.entries
            while meter.mayGoOn, let entry = rest.popFirst() {
                meter.spend(rows: entry.job.rows, stated: entry.rows)
                guard let place else { continue }
                #expect(entry.job.number == streams[place].done, "a line's jobs are done once each, in order")
                streams[place].done += 1
                streams[place].rows += entry.job.rows
            }
            total += meter.grant.used.rows
            scheduler.report(meter.grant, yielded: Array(rest))
        }
        return (total, Set(turns.map(\.grant.line)))
    }

    @Test(arguments: Tier.allCases, 0..<12)
    mutating func appsGetEqualRowsWhateverTheirJobsLookLike(tier: Tier, seed: Int) throws {
        var random = SeededRandom(seed: seed)
        addStreams(apps: 2 + random.below(5), tier: tier, random: &random)
        let lengths = (0..<120).map { _ in commit(tier, random: &random).rows }
        let byApp = Dictionary(streams.map { ($0.line.app, $0.rows) }, uniquingKeysWith: +).values
        #expect(try Double(#require(byApp.max())) <= 1.25 * Double(#require(byApp.min())))
        // A commit passes its budget by one job that cannot yield, and by the last job of each line that can.
        let largest = try #require(streams.map(\.stated).max())
        #expect(lengths.allSatisfy { $0 <= 2 * scheduler.budget(of: tier, now: .zero) + largest + 101 * streams.count })
    }

    @Test(arguments: 0..<12)
    mutating func aLoneSendGoesInTheNextCommit(seed: Int) {
        var random = SeededRandom(seed: seed)
        addStreams(apps: 1 + random.below(6), tier: .small, random: &random)
        let line = Line(99, .small, .sends)
        for _ in 0..<20 {
            scheduler.add(Job(number: 0, rows: 21), to: line, rows: 21)
            #expect(commit(.small, random: &random).lines.contains(line))
        }
    }

    @Test mutating func sendsThatTurnOutCheapFillACommit() {
        var random = SeededRandom(seed: 0)
        streams = [Stream(line: Line(1, .small, .sends), stated: 2, costs: 2...2)]
        #expect(commit(.small, random: &random).rows == Scheduler<Job>.smallSendRows)
    }

    @Test mutating func withMoreAppsThanACommitHoldsEachHasItsTurn() {
        var random = SeededRandom(seed: 0)
        streams = (1...200).map { Stream(line: Line($0, .bulk, .other), stated: 100, costs: 100...100) }
        for _ in 0..<10 { #expect(commit(.bulk, random: &random).rows == Scheduler<Job>.bulkRows) }
        #expect(streams.allSatisfy { $0.done == 1 })
    }

    @Test func bulkWorkIsCutShortBesideSmallSendsOnOneWriter() {
        var scheduler = Scheduler<Int>(hasBulkWriter: false)
        scheduler.add(0, to: Line(1, .small, .sends), rows: 2)
        _ = scheduler.plan(Tier.allCases, now: .zero)
        #expect([TimeSpan.zero, .seconds(1)].map { scheduler.budget(of: .bulk, now: $0) } == [400, 2000])
    }

    @Test(arguments: [
        ([], 90), ([500], 90), ([10, 500], 80), ([10, 500, 500], 40), ([40, 50, 60], 30), ([1, 2], 89),
    ])
    func thoseWhoWantLessLeaveTheRestToTheOthers(demands: [Int], share: Int) {
        #expect(fairShare(of: 90, among: demands) == share)
    }
}
