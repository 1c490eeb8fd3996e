import Basics
import Model
import Testing

@testable import Engine
@testable import PostgresStorage

/// The rules by which nodes share work.
struct SharingTests {
    private func cut(at position: Int, of last: Int, found: Int = 1000, topics: Int = 0) -> Int? {
        let fanOut = FanOut(notification: NotificationID(number: 1), app: 1, flow: .shared)
        var part = FanOutPart(fanOut: fanOut, stage: .groups, lastDevice: last)
        part.afterDevice = position
        return FanOutPlan.cut(of: part, found: found, after: 0, topicCount: topics)
    }

    @Test func aRangeIsCutByTheDensityOfWhatWasLastRead() {
        #expect(cut(at: 1000, of: 1_000_000) == 17_000)
        #expect(cut(at: 10_000, of: 1_000_000) == 170_000)
    }

    @Test func manyTopicsMakeLongerRanges() { #expect(cut(at: 1000, of: 1_000_000, topics: 5000) == 161_000) }

    @Test func aRangeIsNotCutWhenLittleIsLeftOrNothingIsKnown() {
        #expect(cut(at: 1000, of: 30_000) == nil)
        #expect(cut(at: 1000, of: 1_000_000, found: 0) == nil)
        #expect(cut(at: 1 << 60, of: .max, found: 1) == nil)
    }

    @Test func aMergeThatIsCutGivesNothingBeyondItsRange() throws {
        var merge = TopicMerge(topicCount: 2, after: 0)
        merge.receive([[1, 5, 9], [2, 5, 7]], for: try #require(merge.request(toTake: 10)))
        merge.end(at: 5)
        #expect(merge.take(10).devices == [1, 2, 5])
        #expect(merge.isFinished)
    }

    #if Postgres
        @Test(
            arguments: [(nil, .deleteRows), (-1, .drop), (0, .wait), (59, .wait), (60, .deleteRows)]
                as [(Int?, LogPartition.Fate)])
        func aPartitionWaitsForItsDropForAnEighthOfTheRetention(minutesPastCutoff: Int?, fate: LogPartition.Fate) {
            let cutoff = Timestamp(milliseconds: 1_800_000_000_000)
            let partition = LogPartition(ids: 0..<10, closedAt: minutesPastCutoff.map { cutoff + .minutes($0) })
            #expect(partition.fate(cutoff: cutoff, now: cutoff + .hours(8)) == fate)
        }
    #endif

    @Test func depthsAreTrustedOnlyBrieflyAndFarFromTheLimit() {
        #expect(QueueRoom(app: 1, depths: [:], limit: 5_000_000).isAmple(after: .milliseconds(999)))
        #expect(!QueueRoom(app: 1, depths: [:], limit: 5_000_000).isAmple(after: .seconds(1)))
        #expect(!QueueRoom(app: 1, depths: [:], limit: 5_000_000).isAmple(after: .seconds(-1)))
        #expect(!QueueRoom(app: 1, depths: [:], limit: 500_000).isAmple(after: .zero))
    }

    @Test func laneCountsKeepEachLaneApart() {
        let lanes = [Lane.Kind.small, .bulk].map { Lane(app: 1, provider: .apns, environment: .production, kind: $0) }
        var counts = LaneCounts()
        for place in [0, 0, 1, 0, 1] { counts[lanes[place]] += 1 }
        #expect(counts.all == [lanes[0]: 3, lanes[1]: 2])
    }
}
