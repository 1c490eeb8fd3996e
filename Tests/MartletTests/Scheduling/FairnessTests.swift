import Basics
import Model
import Testing

@testable import Engine

struct FairnessTests {
    private let now = Timestamp(milliseconds: 1_800_000_000_000)

    private func lane(_ kind: Lane.Kind, app: AppID = 1) -> Lane {
        Lane(app: app, provider: .apns, environment: .production, kind: kind)
    }

    @Test func onlyAnAppsOwnDuePushesTakeItsRoom() {
        let depths = Dictionary(
            uniqueKeysWithValues: Lane.Kind.allCases.map { (lane($0), 10) } + [(lane(.bulk, app: 2), 10)])
        #expect(QueueRoom(app: 1, depths: depths, limit: 21).accepts(.small))
        #expect(!QueueRoom(app: 1, depths: depths, limit: 20).accepts(.small))
    }

    @Test func eachStalledFanOutLeavesHalfOfTheRestToTheNext() {
        var room = QueueRoom(app: 1, depths: [:], limit: 1600)
        let held = (0..<4).map { _ in
            var own = 0
            while case let more = min(10, room.allowance(forFanOutHolding: own)), more > 0 {
                own += more
                room.use(more)
            }
            return own
        }
        #expect(held == [800, 400, 200, 100])
    }

    @Test func whoeverHasHadATurnGoesToTheBack() {
        var rotation = Rotation<String>()
        for key in ["a", "b", "a"] { rotation.add(key, due: now, now: now) }
        let first = rotation.takeNext()
        rotation.add("c", due: now, now: now)
        rotation.add("a", due: now - .hours(1), now: now)
        #expect([first] + (0..<4).map { _ in rotation.takeNext() } == ["a", "b", "c", "a", nil])
    }

    @Test func oneThatWaitsJoinsAtItsEarliestTime() {
        var rotation = Rotation<String>()
        for (key, seconds) in [("a", 3), ("b", 5), ("b", 2), ("b", 9), ("c", 4)] {
            rotation.add(key, due: now + .seconds(seconds), now: now)
        }
        rotation.advance(to: now + .seconds(3))
        #expect((0..<3).map { _ in rotation.takeNext() } == ["b", "a", nil])
        #expect(rotation.nextDue == now + .seconds(4))
    }
}
