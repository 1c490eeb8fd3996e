import Basics
import EventLoop
import Model
import Testing

@testable import Engine
@testable import SQLiteStorage

@Loop
struct Format1Tests {
    /// An erasure has moved the bad token to the front, and 1.0 did not correct its stored place.
    @Test(arguments: [0, 99, 130, 249, 250])
    func aHalfReadFanOutGoesOnWhereItStopped(read: Int) async throws {
        let folder = try TemporaryFolder()
        let path = folder.path + "/old.db"
        let clock = ManualClock(now: Timestamp(milliseconds: 1_800_000_000_000))
        let (tokens, now) = ((0..<250).map(token), clock.now.milliseconds)
        try folder.write("old.db", "")
        let old = try Connection(path: path, isReadOnly: false)
        try Migrations(scripts: [Migrations().scripts[0]]).apply(to: old)
        try old.execute(
            """
            INSERT INTO apps VALUES (1, 'shop');
            INSERT INTO notifications VALUES (7, 1, \(now), 0, 0, \(read), 0, 0, 0, 0, 0, 0, NULL, NULL, \(now + 9000), NULL, NULL);
            INSERT INTO requests VALUES (7, 0, '[{"index":1,"detail":"It''s bad"}]', '{"body":"Hi"}', '{"tokens":\(list(["bad"] + tokens))}');
            INSERT INTO fan_outs VALUES (7, 1, \(read), 0, 0, 0)
            """)
        old.close()

        let test = try await TestEngine(at: path, schema: nil, clock: clock)
        #expect(try await test.drain().sorted() == tokens.dropFirst(read).sorted())
        let notification = try #require(try await test.engine.notification(NotificationID(number: 7), app: "shop"))
        #expect(notification.status == .done && notification.counts.accepted == 250)
        #expect(notification.rejected == [RejectedToken(index: 0, detail: "It's bad")])
    }
}
