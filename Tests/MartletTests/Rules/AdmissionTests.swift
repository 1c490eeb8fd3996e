import Basics
import Model
import Testing

@testable import Engine

struct AdmissionTests {
    private let now = Timestamp(milliseconds: 1_800_000_000_000)
    private var push: QueuedPush
    private var facts: Admission.Facts
    private var budgets = Admission.Budgets()

    init() throws {
        let lane = Lane(app: 1, provider: .apns, environment: .production, kind: .small)
        push = QueuedPush(
            id: 1, notification: NotificationID(number: 5), queue: QueueID(lane: lane, flow: .shared), due: now,
            expiresAt: now + .minutes(1))
        push.binding = Binding(device: DeviceID(number: 1), version: 1)
        facts = Admission.Facts(message: try Message(reading: json(#"{"body":"Hi"}"#)), start: now)
        facts.device = Self.device(version: 1, ownedSince: 1)
    }

    private static func device(version: Int, ownedSince: Int) -> Recipient {
        Recipient(
            binding: Binding(device: DeviceID(number: 1), version: version), ownerVersion: ownedSince,
            token: DeviceToken(stored: token(1)), provider: .apns)
    }

    private mutating func decide(after wait: TimeSpan = .zero) -> Admission.Decision {
        Admission.decide(push, facts, budgets: &budgets, at: ClockReading(now: now + wait))
    }

    @Test mutating func aPushLivesUntilItsLastMillisecond() {
        #expect(decide(after: .minutes(1) - .milliseconds(1)) == .send)
        #expect(decide(after: .minutes(1)) == .end(.expired, because: .expired))
    }

    @Test mutating func aNewTokenIsFollowedAndANewUserIsNot() {
        facts.device = Self.device(version: 2, ownedSince: 1)
        #expect(decide() == .send)
        facts.device = Self.device(version: 2, ownedSince: 2)
        #expect(decide() == .end(.cancelled, because: .userChanged))
    }

    @Test mutating func onlyARegisteredTokenNeedsItsDevice() {
        facts.device = nil
        #expect(decide() == .end(.cancelled, because: .deviceDeleted))
        push.binding = nil
        #expect(decide() == .send)
    }

    @Test mutating func aCancellationSaysMoreThanAnExpiry() {
        facts.isCancelled = true
        #expect(decide(after: .hours(1)) == .end(.cancelled, because: .cancelled))
    }

    @Test mutating func anUnreadableRequestFailsItsPushes() {
        facts.message = nil
        #expect(decide() == .end(.failed, because: .unreadable))
    }

    @Test mutating func anOlderPushEndsOnlyOnceTheNewerHasLeft() {
        facts.standing = .behindClaim(since: now - .milliseconds(300))
        #expect(decide() == .retry(at: now + .milliseconds(300)))
        facts.standing = .superseded
        #expect(decide() == .end(.cancelled, because: .superseded))
    }

    @Test(arguments: [(0, #","ttl":86400"#, false), (1, "", false), (1, #","ttl":86400"#, true)])
    mutating func aLocalTimeSuitsOnlyItsHour(attempts: Int, ttl: String, isSent: Bool) throws {
        facts.message = try Message(reading: json(#"{"body":"Hi","local_time":"2027-01-15T08:00"\#(ttl)}"#))
        push.report = Report(attempts: attempts)
        push.expiresAt = now + .days(1)
        #expect(decide(after: .hours(1)) == .send)
        #expect(decide(after: .hours(18)) == (isSent ? .send : .end(.skipped, because: .localTimePassed)))
    }

    @Test mutating func aPushThatEndsUsesUpNoTurn() throws {
        facts.message = try Message(reading: json(#"{"body":"Hi","rate":1}"#))
        budgets.pacer = Pacer()
        _ = decide(after: .hours(1))
        #expect(
            [decide(), decide(), decide()] == [.send, .hold(until: now + .seconds(1)), .hold(until: now + .seconds(2))])
    }

    @Test(arguments: [(0, 11), (1, 1)])
    mutating func aHoldRestartsTheLifeOnlyOfAPushThatWasNeverTried(attempts: Int, minutesLeft: Int) throws {
        push.report = Report(attempts: attempts)
        let lifetime = try Message(reading: json(#"{"body":"Hi","ttl":60}"#)).lifetime
        let held = Admission.held(push, until: now + .minutes(10), lifetime: lifetime)
        #expect(held.expiresAt == now + .minutes(minutesLeft))
        #expect(held.queue.lane.kind == .deferred)
    }
}
