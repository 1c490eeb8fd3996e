import Basics
import Testing

@testable import Webhooks

private let now = TimeSpan.hours(1)

extension CallWindow {
    @discardableResult
    fileprivate mutating func callStarted() -> RequestWindow.Ticket { callStarted(now: now) }

    @discardableResult
    fileprivate mutating func fill(at time: TimeSpan = now) -> [RequestWindow.Ticket] {
        (0..<room).map { _ in callStarted(now: time) }
    }

    /// Fills the window, and has every call succeed.
    fileprivate mutating func succeed() { for ticket in fill() { callSucceeded(ticket, now: now) } }

    fileprivate mutating func fail(_ count: Int) {
        for _ in 0..<count { callFailed(backoff: Backoff(initial: .seconds(1), maximum: .hours(1)), now: now) }
    }

    fileprivate static var wideOpen: CallWindow {
        var window = CallWindow()
        for _ in 0..<4 { window.succeed() }
        return window
    }
}

struct CallWindowTests {
    @Test func aRestThatTheReceiverAskedForOutlastsASuccess() {
        var window = CallWindow()
        window.rest(until: now + .minutes(1))
        window.succeed()
        #expect(window.opensAt == now + .minutes(1))
    }

    @Test func itDoublesInEachRoundTripUpToItsLimit() {
        var window = CallWindow()
        let sizes = (0..<6).map { _ in
            defer { window.succeed() }
            return window.room
        }
        #expect(sizes == [8, 16, 32, 64, 128, 128])
    }

    @Test func itDoesNotGrowWhileItIsNotUsed() {
        var window = CallWindow()
        for _ in 0..<100 { window.callSucceeded(window.callStarted(), now: now) }
        #expect(window.size == 8)
    }

    @Test func oneAnswerMakesRoomWhileOthersAreAwaited() {
        var window = CallWindow()
        window.callSucceeded(window.fill()[0], now: now)
        #expect(window.room == 2)
    }

    @Test(arguments: [50, 200, 1000, 1500])
    func aReceiverThatAnswersInTurnNeverRunsIntoTheTimeOut(milliseconds: Int) {
        var window = CallWindow()
        var time = now
        var queue: [RequestWindow.Ticket] = []
        var longest = TimeSpan.zero
        for _ in 0..<2000 {
            queue += window.fill(at: time)
            time = time + .milliseconds(milliseconds)
            let ticket = queue.removeFirst()
            longest = max(longest, time - ticket.sentAt)
            window.callSucceeded(ticket, now: time)
        }
        #expect(longest < .seconds(15))
    }

    @Test func aFailureHalvesIt() {
        var window = CallWindow.wideOpen
        window.callStarted()
        window.fail(1)
        #expect(window.room == 64)
    }

    @Test func aPauseClosesItToItsFirstSize() {
        var window = CallWindow.wideOpen
        window.shrinkIfIdle(now: now + .seconds(9))
        #expect(window.size == 128)
        window.shrinkIfIdle(now: now + .seconds(10))
        #expect(window.size == 8)
    }

    @Test func callsThatFailTogetherCountOnceInTheBackOff() {
        var window = CallWindow.wideOpen
        window.fill()
        window.fail(128)
        #expect(window.opensAt == now + .seconds(1))
    }

    @Test func aReceiverThatIsDownIsProbedUntilItAnswers() {
        var window = CallWindow()
        window.fill()
        window.fail(8)
        var pauses: [Int] = []
        for _ in 0..<8 {
            #expect(window.room == 1)
            pauses.append((window.opensAt - now).wholeSeconds)
            window.callStarted()
            window.fail(1)
        }
        #expect(pauses == [1, 2, 4, 8, 16, 32, 40, 40])
        window.succeed()
        #expect(window.room == 8)
        #expect(window.opensAt == .zero)
    }
}

struct CallBudgetTests {
    @Test func sixtyReceiversThatHangLeaveAWholeWindow() {
        var budget = CallBudget(limit: 1024)
        for _ in 0..<60 { budget.reserve(min(8, budget.allowance(holding: 0))) }
        #expect(budget.allowance(holding: 0) >= 128)
    }

    @Test func everyWebhookHasACallAndTheTotalIsBounded() {
        var budget = CallBudget(limit: 100)
        var held = Array(repeating: 0, count: 200)
        for _ in 0..<5 {
            for index in held.indices {
                let count = budget.allowance(holding: held[index])
                held[index] += count
                budget.reserve(count)
            }
        }
        #expect(held.min() == 1)
        #expect(held.max() == 50)
        #expect(budget.used <= 100 + held.count)
    }
}

struct ClaimScheduleTests {
    private var schedule = ClaimSchedule()
    private var window = CallWindow()
    private var tickets: [RequestWindow.Ticket] = []

    private func step(hasOutcomes: Bool = false, allowance: Int = 1000, at time: TimeSpan = now) -> ClaimSchedule.Step {
        schedule.step(window: window, allowance: allowance, hasOutcomes: hasOutcomes, now: time)
    }

    private mutating func claim(_ count: Int, nextDue: TimeSpan?) {
        schedule.takeStarted(now: now)
        schedule.takeSucceeded(claimed: count, limit: window.room, nextDue: nextDue)
        for _ in 0..<count { tickets.append(window.callStarted()) }
    }

    @Test func itClaimsWhatBothTheWindowAndTheBudgetAllow() {
        #expect(step() == .take(limit: 8))
        #expect(step(allowance: 3) == .take(limit: 3))
        #expect(step(allowance: 0) == .idle)
    }

    @Test mutating func anEmptyOutboxIsPolledUnlessThereIsNews() {
        claim(0, nextDue: nil)
        #expect(step() == .wait(until: now + .minutes(1)))
        schedule.eventsArrived()
        #expect(step(at: now + .seconds(1)) == .take(limit: 8))
    }

    @Test mutating func newsDuringAStoreCallIsKept() {
        schedule.takeStarted(now: now)
        schedule.eventsArrived()
        schedule.takeSucceeded(claimed: 0, limit: 8, nextDue: nil)
        #expect(step(at: now + .seconds(1)) == .take(limit: 8))
    }

    @Test mutating func outcomesGatherUntilTheWholeWindowIsAnswered() {
        claim(8, nextDue: now)
        #expect(step() == .idle)
        window.callSucceeded(tickets.removeFirst(), now: now)
        #expect(step(hasOutcomes: true) == .wait(until: now + ClaimSchedule.spacing))
        for _ in 0..<7 { window.callSucceeded(tickets.removeFirst(), now: now) }
        #expect(step(hasOutcomes: true) == .take(limit: 16))
    }

    @Test mutating func failuresAreRecordedButNothingIsClaimedDuringABackOff() {
        claim(8, nextDue: now)
        window.fail(8)
        #expect(step(hasOutcomes: true) == .take(limit: 0))
        schedule.eventsArrived()
        #expect(step() == .wait(until: now + .seconds(1)))
        #expect(step(at: now + .seconds(1)) == .take(limit: 1))
    }

    @Test mutating func aStoreThatFailsIsAskedAgainAfterAPause() {
        schedule.takeStarted(now: now)
        schedule.takeFailed(now: now)
        #expect(step(hasOutcomes: true) == .wait(until: now + .seconds(1)))
        #expect(step(at: now + .seconds(1)) == .take(limit: 8))
    }
}
