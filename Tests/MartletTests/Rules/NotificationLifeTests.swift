import Basics
import Model
import Testing

@testable import Engine
@testable import PostgresStorage

struct NotificationLifeTests {
    private let now = Timestamp(milliseconds: 1_800_000_000_000)

    private func record(_ fields: String = "", queued: Int = 0) throws -> NotificationRecord {
        let submission = try Submission(reading: json(#"{"to":{"all":true},"body":"Hi"\#(fields)}"#))
        var record = NotificationRecord(NotificationID(number: 1), accepting: submission, app: 1, now: now)
        record.notification.counts.queued = queued
        return record
    }

    @Test(arguments: [(0, 0, true), (1, 0, false), (0, 1, false)])
    func itIsDoneWhenNothingWaitsAndNothingIsUnread(queued: Int, openParts: Int, isDone: Bool) throws {
        var record = try record(queued: queued)
        record.notification.reading.openParts = openParts
        _ = record.conclude(now: now)
        #expect(record.notification.status == (isDone ? .done : .sending))
    }

    @Test func itFinishesOnceAndIsThenPastCancelling() throws {
        var record = try record()
        let conclusions = [record.conclude(now: now), record.conclude(now: now + .hours(1))]
        record.cancel()
        #expect(conclusions == [true, false])
        #expect(record.notification.status == .done)
    }

    @Test func oneCancelledBeforeItsTimeCoveredNobody() throws {
        var record = try record(#","delay":60"#)
        #expect(record.wakeAt == now + .seconds(60))
        record.cancel()
        _ = record.conclude(now: now)
        #expect(record.notification.finishedAt == now)
        #expect(record.notification.coverage == 0)
    }

    @Test func aCancelledOneWithClaimsIsLookedAtAgain() throws {
        var record = try record(queued: 1)
        record.cancel()
        _ = record.conclude(now: now)
        #expect(!record.isFinished)
        #expect(record.wakeAt == now + .seconds(1))
    }

    #if Postgres
        @Test func twoNodesChangesAddUpAndACancellationWins() throws {
            let base = try record(queued: 10)
            var ours = base
            ours.notification.counts.queued -= 3
            ours.notification.counts.accepted += 3
            var theirs = base
            theirs.notification.counts.queued -= 2
            theirs.notification.counts.cancelled += 2
            theirs.cancel()
            var merged = theirs
            merged.add(delta: ours.delta(from: base, foldBy: .distantPast))
            #expect([.queued, .accepted, .cancelled].map { merged.notification.counts[$0] } == [5, 3, 2])
            #expect(merged.isCancelled)
            ours.add(delta: theirs.delta(from: base, foldBy: .distantPast))
            #expect(ours == merged)
        }
    #endif
}
