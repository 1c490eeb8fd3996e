import Basics
import Testing

@testable import HTTP

struct GoAwayStreakTests {
    private func streak(of length: Int, reason: String, age: TimeSpan, wasProven: Bool) -> GoAwayStreak? {
        (0..<length).reduce(nil) { earlier, _ in
            GoAwayStreak(after: earlier, debugData: Array(reason.utf8), age: age, wasProven: wasProven)
        }
    }

    @Test func threeShortLivesInARowArePersistent() {
        #expect(streak(of: 2, reason: "x", age: .seconds(1), wasProven: true)?.isPersistent == false)
        #expect(streak(of: 3, reason: "x", age: .seconds(1), wasProven: true)?.isPersistent == true)
        #expect(streak(of: 3, reason: "", age: .seconds(1), wasProven: false)?.isPersistent == true)
    }

    @Test func routineEndingsAreNoStreak() {
        #expect(streak(of: 5, reason: "x", age: .minutes(1), wasProven: false) == nil)
        #expect(streak(of: 5, reason: "", age: .seconds(1), wasProven: true) == nil)
    }

    @Test(arguments: [false, true])
    func aConnectionEndsItByDoingWhatTheOthersDidNot(wasProven: Bool) throws {
        let streak = try #require(self.streak(of: 3, reason: "x", age: .zero, wasProven: wasProven))
        #expect(!streak.isEnded(byConnectionOfAge: .seconds(1), isProven: false))
        #expect(streak.isEnded(byConnectionOfAge: .seconds(1), isProven: true) == !wasProven)
        #expect(streak.isEnded(byConnectionOfAge: .seconds(10), isProven: false))
    }
}
