import Basics
import Testing

@testable import HTTP

struct RedialPolicyTests {
    private var policy = RedialPolicy(backoff: Backoff(initial: .seconds(1), maximum: .minutes(1)))

    /// Returns how many seconds must then pass before the next dial.
    @discardableResult
    private mutating func end(_ ending: RedialPolicy.Ending, opened: Int, at now: Int) -> Int {
        policy.connectionEnded(ending, openedAt: .seconds(opened), now: .seconds(now), jitter: 0)
        return max(0, policy.notBefore.wholeSeconds - now)
    }

    @Test mutating func redialsBackOffUntilAConnectionServes() {
        let endings: [RedialPolicy.Ending] = [.failed, .failed, .failed, .served, .failed]
        let waits = zip(endings, 1...).map { end($0, opened: 60 * $1 - 5, at: 60 * $1) }
        #expect(waits == [1, 2, 4, 0, 1])
    }

    @Test mutating func oneEventIsOneFailureHoweverManyConnectionsItEnds() {
        let waits = (1...8).map { end(.failed, opened: $0, at: 13) }
        #expect(waits.last == 1)
    }

    @Test mutating func aTimeoutIsWaitEnough() {
        let waits = [10, 20, 30, 40].map { end(.timedOut, opened: $0, at: $0 + 10) }
        #expect(waits == [0, 0, 0, 0])
    }

    @Test mutating func aConnectionThatServedEndsALongWait() {
        for second in 1...7 { end(.failed, opened: second, at: second) }
        let wait = end(.served, opened: 0, at: 8)
        #expect(wait == 1)
    }

    @Test mutating func failuresFarApartDoNotAddUp() {
        let waits = [1000, 2000, 3000].map { end(.failed, opened: $0, at: $0 + 900) }
        #expect(waits == [1, 1, 1])
    }
}
