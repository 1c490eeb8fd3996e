import Basics
import Model
import Testing

@testable import Engine

struct ClockWatchTests {
    private let start = Timestamp(milliseconds: 1_800_000_000_000)
    private var watch = ClockWatch()

    init() { _ = read(after: .zero, offBy: .zero) }

    private mutating func read(after uptime: TimeSpan, offBy error: TimeSpan) -> (
        reading: ClockReading, step: TimeSpan?
    ) {
        watch.read(now: start + uptime + error, uptime: uptime)
    }

    @Test mutating func aJumpIsBelievedWhenItHasLastedAnHour() {
        #expect(read(after: .seconds(1), offBy: .days(1)).step == .days(1))
        let doubted = read(after: .hours(1), offBy: .days(1))
        #expect(doubted.step == nil && doubted.reading.trusted == start + .hours(1))
        #expect(doubted.reading.hasSkipped(start + .hours(2)) && !doubted.reading.hasSkipped(start))
        #expect(read(after: .hours(1) + .seconds(1), offBy: .days(1)).reading.jump == nil)
    }

    @Test mutating func comingBackEndsTheDoubt() {
        _ = read(after: .seconds(1), offBy: .days(365))
        let back = read(after: .seconds(30), offBy: .seconds(1))
        #expect(back.step == .seconds(1) - .days(365) && back.reading.jump == nil)
    }

    @Test mutating func smallStepsAreNoJumps() {
        for second in 1...9 { #expect(read(after: .seconds(second), offBy: .seconds(4 * second)).step == nil) }
    }

    @Test func aRestartDoesNotEndTheDoubtAndAnHourDoes() {
        let mark = ClockMark(latest: start + .days(365), trusted: start)
        #expect(mark.gap(until: mark.latest + .minutes(1)) == .days(365) + .minutes(1))
        #expect(mark.gap(until: mark.latest + .hours(2)) == .hours(2))
        #expect(mark.isAhead(of: start) && !mark.isAhead(of: mark.latest - .minutes(1)))
    }

    @Test(arguments: [(30, false), (86400, true)])
    func aScheduleDoesNotRepeatItsFiringForASmallStepBack(seconds: Int, firesAgain: Bool) throws {
        let recurrence = try Recurrence(
            reading: json(#"{"cron":"0 8 * * *","notification":{"to":{"all":true},"body":"Hi"}}"#))
        var schedule = ScheduleRecord(
            id: ScheduleID(number: 1), app: 1, createdAt: start - .days(9), stamp: 0, requestJSON: [])
        schedule.lastNotification = NotificationID(number: 1)
        schedule.plan(recurrence, after: start + .seconds(1))
        schedule.rewind(recurrence, to: start - .seconds(seconds))
        #expect(schedule.nextAt == (firesAgain ? start : start + .days(1)))
    }
}
