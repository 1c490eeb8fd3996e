import Basics
import EventLoop
import Networking
import Testing

@testable import HTTP

@Loop
struct FlowControlTests {
    private let clock = ManualClock()
    private let flow: FlowControl
    private let timeout = NetworkError(.unanswered, "no answer")

    init() { flow = FlowControl(transport: TransportSettings(), clock: clock) }

    private func loseARequest() {
        let ticket = flow.sent(now: clock.uptime)
        clock.advance(by: .seconds(10))
        flow.timedOut(ticket, with: timeout, now: clock.uptime)
        flow.release(1)
    }

    @Test func aTimeoutOfARequestThatWasOvertakenIsNoSilence() {
        let lost = flow.sent(now: clock.uptime)
        flow.answered(flow.sent(now: clock.uptime), now: clock.uptime)
        flow.timedOut(lost, with: timeout, now: clock.uptime + .seconds(10))
        #expect(flow.silence.isClosed)
    }

    @Test func aSilentServerGetsOneProbeASecond() {
        loseARequest()
        var wakeUps = 0
        flow.changed = { wakeUps += 1 }
        for _ in 0..<5 {
            #expect(flow.room(streams: 1000) == 1)
            _ = flow.sent(now: clock.uptime)
            #expect(flow.room(streams: 1000) == 0)
            clock.advance(by: .seconds(1))
        }
        #expect(wakeUps == 5)
    }

    @Test func theFirstAnswerOpensTheWindow() {
        loseARequest()
        flow.answered(flow.sent(now: clock.uptime), now: clock.uptime)
        flow.release(1)
        #expect(flow.silence.isClosed)
        #expect(flow.room(streams: 1000) == RequestWindow().limit)
    }

    @Test func aSilenceLapsesOnlyWhenNothingHasBeenLostForFiveMinutes() {
        loseARequest()
        clock.advance(by: .minutes(4))
        loseARequest()
        clock.advance(by: .minutes(4))
        #expect(flow.silence.cause == timeout)
        clock.advance(by: .minutes(1))
        #expect(flow.silence.isClosed)
    }
}
