import Basics
import Model
import Testing

@testable import Engine

struct RetentionWalkTests {
    private let cutoff = Timestamp(milliseconds: 1000)

    /// Gives the old records that a walk leaves, and how many it read.
    private func walk(_ count: Int, isOld: (Int) -> Bool) -> (left: [Int], read: Int) {
        var walk = RetentionWalk(cutoff: cutoff)
        var (left, read) = (Set((1...count).filter(isOld)), 0)
        while let position = walk.position, read < 10 * count {
            let ids = (min(position, count) + 1..<count + 1).prefix(walk.limit)
            read += ids.count
            if let span = walk.advance(over: ids.map { ($0, Timestamp(milliseconds: isOld($0) ? 0 : 2000)) }) {
                left.subtract(span)
            }
        }
        return (left.sorted(), read)
    }

    @Test(arguments: [1...1, 1...5000, 3000...9000])
    func recordsDatedAheadDoNotStopIt(ahead: ClosedRange<Int>) {
        #expect(walk(50_000) { $0 <= 30_000 && !ahead.contains($0) }.left == [])
    }

    @Test func itsCostFollowsWhatIsOld() {
        #expect(walk(100_000) { $0 <= 10 }.read < 2100)
    }
}
