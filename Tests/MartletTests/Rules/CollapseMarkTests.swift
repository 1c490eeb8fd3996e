import Basics
import Model
import Testing

@testable import Engine

struct CollapseMarkTests {
    private let now = Timestamp(milliseconds: 1_800_000_000_000)
    private var mark = CollapseMark(key: CollapseMark.Key(collapse: 1, recipient: 1), app: 1)

    /// With a stamp, it was delayed.
    private func push(_ id: Int, due seconds: Int = 0, stamp: Int? = nil) -> CollapseMark.Entry {
        CollapseMark.Entry(
            push: id, notification: NotificationID(number: id), due: now + .seconds(seconds), stamp: stamp ?? id)
    }

    @Test func ofTwoThatWereDueAtOnceTheLaterAcceptedIsNewerWhateverTheClocksSay() {
        #expect(push(2, due: -60).replaces(push(1), now: now))
        #expect(!push(1).replaces(push(2, due: -60), now: now))
    }

    @Test func aDelayedPushCountsFromWhenItWasMeantToLeave() {
        #expect(push(1, due: -5, stamp: 9).replaces(push(2, due: -10), now: now))
        var lateFiring = push(3, due: -10, stamp: 9)
        lateFiring.acceptedAt = 1
        #expect(push(2, due: -5).replaces(lateFiring, now: now))
        #expect(push(2, due: -5, stamp: 8).replaces(push(1, due: -5, stamp: 9), now: now))
    }

    @Test func whatIsAcceptedAfterADelayedPushHasLeftIsNewer() {
        #expect(!push(1, due: -5, stamp: 9).replaces(push(10, due: -10), now: now))
        #expect(!push(1, due: -5, stamp: 9).replaces(push(10, due: -10, stamp: 11), now: now))
    }

    @Test func aMarkFromAClockThatWasAheadStopsNoSchedule() {
        #expect(!push(1, due: 86400).replaces(push(2, stamp: 3), now: now))
    }

    @Test(arguments: [[], [2], [3], [2, 3], [3, 2]])
    mutating func onlyPushesThatHaveLeftSupersede(givenBack: [Int]) {
        for id in [2, 3] { #expect(mark.reserve(for: push(id)) == true) }
        #expect(mark.standing(of: push(1), now: now) == .behindClaim(since: now))
        for id in givenBack { mark.giveBack(for: id) }
        for place in mark.entries.indices { mark.entries[place].isClaimed = false }
        #expect(mark.standing(of: push(1), now: now) == (givenBack.count == 2 ? .newest : .superseded))
    }

    @Test mutating func aRetryCannotGiveBackWhatItsFirstAttemptSpent() {
        mark.entries = [push(2)]
        #expect(mark.reserve(for: push(2)) == false)
    }

    @Test mutating func aRetryCountsAsClaimedSoThatANewerPushWithdrawsIt() {
        mark.entries = [push(1)]
        for id in [1, 2] { _ = mark.reserve(for: push(id)) }
        #expect(mark.entries.filter(\.isClaimed).map(\.push) == [1, 2])
    }
}
