import Basics
import Model
import Testing

@testable import Engine

/// The part of admission that concerns the person.
struct PersonRuleTests {
    /// 08:00 in UTC, and 17:00 in Tokyo.
    private let now = Timestamp(milliseconds: 1_800_000_000_000)
    private var purpose = Purpose(name: Name(stored: "news"))
    private var person = Person()
    private var device = Device(id: DeviceID(number: 1), token: DeviceToken(stored: token(1)), createdAt: .distantPast)
    private var appZone = TimeZone.utc
    private var topics: Set<Name>?
    private var budgets = Admission.Budgets(account: Account(ledger: Ledger(id: 1)))

    private var push: QueuedPush {
        let lane = Lane(app: 1, provider: .apns, environment: .production, kind: .small)
        var push = QueuedPush(
            id: 1, notification: NotificationID(number: 5), queue: QueueID(lane: lane, flow: .shared), due: now,
            expiresAt: now + .days(30))
        push.binding = Binding(device: device.id, version: 0)
        return push
    }

    private mutating func decide(_ fields: String = #""body":"Hi","purpose":"news""#, after wait: TimeSpan = .zero)
        throws
        -> Admission.Decision
    {
        let message = try Message(reading: json("{\(fields)}"))
        let recipient = Recipient(
            binding: Binding(device: device.id, version: 0), ownerVersion: 0, token: device.token, provider: .apns)
        recipient.hasOptedOut = device.hasOptedOut
        recipient.person = person
        recipient.addressee = Addressee(device: device, person: person)
        let rules = PersonRules(of: message, under: PeoplePolicy(purposes: [purpose], timeZone: appZone))
        let facts = Admission.Facts(message: message, start: now, device: recipient, personRules: rules, topics: topics)
        // Each push that is claimed has left before the next is judged.
        defer {
            for place in budgets.account?.ledger.uses.indices ?? 0..<0 {
                budgets.account?.ledger.uses[place].isReserved = false
            }
        }
        return Admission.decide(push, facts, budgets: &budgets, at: ClockReading(now: now + wait))
    }

    /// As the first push of another notification.
    private mutating func isSent(after wait: TimeSpan) throws -> Bool {
        budgets.account?.entry = nil
        return try decide(after: wait) == .send
    }

    @Test mutating func theChecksComeInTheirOrder() throws {
        let fields = #""body":"{{ name }}","personalize":true,"purpose":"news","where":{"tags":{"plan":"pro"}}"#
        person.preferences[purpose.name] = false
        purpose.quietHours = QuietHours(from: 0, to: 9 * 60)
        purpose.caps = [Purpose.Cap(count: 1, per: .hours(1))]
        budgets.account?.ledger.uses = [Ledger.Use(purpose: purpose.name, time: now)]
        #expect(try decide(fields) == .end(.skipped, because: .optedOut))
        person.preferences = [:]
        #expect(try decide(fields) == .end(.skipped, because: .filtered))
        person.tags[try Name("plan")] = "pro"
        #expect(try decide(fields) == .holdForQuietHours(until: now + .hours(1)))
        purpose.quietHours = nil
        #expect(try decide(fields) == .end(.skipped, because: .capped))
        budgets.account = Account(ledger: Ledger(id: 1))
        #expect(try decide(fields) == .end(.skipped, because: .missingTag))
        #expect(budgets.account == Account(ledger: Ledger(id: 1)))
        person.tags[try Name("name")] = "Zoë"
        #expect(try decide(fields) == .send)
    }

    @Test mutating func aDeviceThatHasOptedOutGetsNotEvenWhatIsRequired() throws {
        purpose.isRequired = true
        person.preferences[purpose.name] = false
        person.quietHours = QuietHours(from: 0, to: 9 * 60)
        #expect(try decide() == .send)
        device.hasOptedOut = true
        #expect(try decide() == .end(.skipped, because: .optedOut))
        #expect(try decide(#""body":"Hi""#) == .end(.skipped, because: .optedOut))
    }

    @Test mutating func aPurposeThatHasLeftTheSettingsStillHonoursAnOptOut() throws {
        let fields = #""body":"Hi","purpose":"gone""#
        #expect(try decide(fields) == .send)
        person.preferences[try Name("gone")] = false
        #expect(try decide(fields) == .end(.skipped, because: .optedOut))
    }

    @Test mutating func aDeviceMustStillFollowOneOfTheTopicsThatReachedIt() throws {
        topics = [try Name("a"), try Name("b")]
        #expect(try decide(#""body":"Hi""#) == .end(.skipped, because: .filtered))
        device.interests.topics[try Name("b")] = .client
        #expect(try decide(#""body":"Hi""#) == .send)
    }

    @Test mutating func theZoneIsTheDevicesThenHersThenTheApps() throws {
        purpose.quietHours = QuietHours(from: 16 * 60, to: 18 * 60)
        let held = Admission.Decision.holdForQuietHours(until: now + .hours(1))
        #expect(try decide() == .send)
        appZone = try #require(TimeZone.named("Asia/Tokyo"))
        #expect(try decide() == held)
        person.timeZone = try Name("Europe/Paris")
        #expect(try decide() == .send)
        device.timeZone = try Name("Mars/Olympus")
        #expect(try decide() == .send)
        device.timeZone = try Name("Asia/Tokyo")
        #expect(try decide() == held)
        person.quietHours = QuietHours(from: 60, to: 60)
        #expect(try decide() == .send)
    }

    @Test(arguments: [
        (#""body":"Hi""#, true), (#""content_available":true"#, false), (#""badge":1"#, false),
        (#""push_type":"voip","data":{"a":1}"#, false), (#""apns":{"payload":{"aps":{"alert":"Hi"}}}"#, true),
        (#""body":"Hi","live_activity":{"event":"update","state":{}}"#, false),
        (#""body":"Hi","live_activity":{"event":"start","state":{},"attributes":{},"attributes_type":"A"}"#, true),
    ])
    mutating func quietHoursConcernOnlyWhatShowsAnAlert(fields: String, isQuiet: Bool) throws {
        purpose.quietHours = QuietHours(from: 0, to: 9 * 60)
        purpose.duringQuietHours = .silent
        #expect(try decide(fields + #","purpose":"news""#) == (isQuiet ? .sendSilently : .send))
    }

    @Test(arguments: [("", 0, 25 * 60), (#","ttl":600"#, 0, 30 * 24 * 60), ("", 1, 30 * 24 * 60)])
    func onlyTheDefaultLifetimeStartsAgainAtTheRelease(ttl: String, attempts: Int, minutesLeft: Int) throws {
        var tried = push
        tried.report = Report(attempts: attempts)
        let message = try Message(reading: json(#"{"body":"Hi"\#(ttl)}"#))
        let held = Admission.held(tried, forQuietHoursUntil: now + .hours(1), message: message)
        #expect(held.expiresAt == now + .minutes(minutesLeft))
        #expect(held.due == now + .hours(1) && held.report.reason == "QuietHours")
    }

    @Test mutating func everyCapRolls() throws {
        purpose.caps = [Purpose.Cap(count: 2, per: .hours(1)), Purpose.Cap(count: 3, per: .days(1))]
        let times: [(TimeSpan, Bool)] = [
            (.zero, true), (.minutes(30), true), (.hours(1) - .milliseconds(1), false), (.hours(1), true),
            (.hours(23), false), (.days(1), true), (.days(1) + .minutes(29), false), (.days(1) + .minutes(30), true),
        ]
        for (time, expected) in times { #expect(try isSent(after: time) == expected, "at \(time)") }
        #expect(budgets.account?.ledger.uses.count == 3)
        #expect(budgets.account?.ledger.neededUntil == now + .days(2) + .minutes(30))
    }

    @Test mutating func herOtherDevicesShareTheFirstOnesFate() throws {
        purpose.caps = [Purpose.Cap(count: 1, per: .hours(1))]
        #expect(try [decide(), decide()] == [.send, .send])
        #expect(try !isSent(after: .minutes(59)))
        #expect(try decide(after: .hours(2)) == .end(.skipped, because: .capped))
    }

    @Test mutating func aPushThatWaitsForItsTurnOrItsLedgerCountsNothing() throws {
        let fields = #""badge_increment":1,"rate":1"#
        #expect(try decide(fields) == .hold(until: now + .milliseconds(50)))
        #expect(budgets.account?.ledger.badge == 0)
        budgets = Admission.Budgets(pacer: Pacer())
        #expect(try decide(fields) == .retry(at: now + .milliseconds(50)))
        #expect(budgets.pacer == Pacer())
    }

    @Test(arguments: [(4, 1, 5), (4, -9, 0), (PersonRecord.largestBadge, 1, PersonRecord.largestBadge)])
    mutating func theBadgeStaysWithinItsBounds(before: Int, increment: Int, after: Int) throws {
        budgets.account?.ledger.badge = before
        for _ in 0..<2 { #expect(try decide(#""badge_increment":\#(increment)"#) == .send) }
        #expect(budgets.account?.badge == after && budgets.account?.ledger.badge == after)
    }
}
