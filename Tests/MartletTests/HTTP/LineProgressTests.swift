import Basics
import Testing

@testable import HTTP

struct LineProgressTests {
    private var line = LineProgress(timeout: .seconds(10))

    @Test func aLoneRequestHasOneTimeout() {
        #expect(line.deadline(sentAt: .seconds(5)) == .seconds(15))
    }

    @Test mutating func eachAnswerToAnEarlierRequestStartsTheTimeoutAgain() {
        for second in 6...60 {
            line.answered(sentAt: .milliseconds(second * 50), now: .seconds(second))
            #expect(line.deadline(sentAt: .seconds(5)) == .seconds(second + 10))
        }
    }

    @Test mutating func answersToLaterRequestsDoNot() {
        line.answered(sentAt: .seconds(4), now: .seconds(6))
        for second in 7...15 { line.answered(sentAt: .seconds(second), now: .seconds(second)) }
        #expect(line.deadline(sentAt: .seconds(5)) == .seconds(16))
    }

    @Test mutating func anEarlierRequestCountsWhenItIsAnsweredOutOfOrder() {
        line.answered(sentAt: .seconds(6), now: .seconds(7))
        line.answered(sentAt: .seconds(4), now: .seconds(8))
        #expect(line.deadline(sentAt: .seconds(3)) == .seconds(13))
        #expect(line.deadline(sentAt: .seconds(5)) == .seconds(18))
        #expect(line.deadline(sentAt: .seconds(7)) == .seconds(18))
    }

    @Test mutating func anAnswerFromBeforeARequestWasSentTakesNothingFromIt() {
        line.answered(sentAt: .seconds(1), now: .seconds(2))
        #expect(line.deadline(sentAt: .seconds(5)) == .seconds(15))
    }
}
