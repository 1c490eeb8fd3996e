import Basics
import Model
import Testing

@testable import Engine

struct AudienceTests {
    private let now = Timestamp(milliseconds: 1_800_000_000_000)

    private func rules(_ fields: String = "", after wait: TimeSpan = .zero) throws -> AudienceRules {
        AudienceRules(
            message: try Message(reading: json(#"{"body":"Hi"\#(fields)}"#)), acceptedAt: now, now: now + wait)
    }

    private func device(locale: String = "en") -> Recipient {
        let id = DeviceID(number: 1)
        let device = Recipient(
            binding: Binding(device: id, version: 0), ownerVersion: 0, token: DeviceToken(stored: token(1)),
            provider: .apns)
        var whole = Device(id: id, token: device.token, createdAt: now)
        whole.locale = Name(stored: locale)
        device.addressee = Addressee(device: whole, person: nil)
        return device
    }

    @Test func aRetiredDeviceIsTriedOnlyByItsToken() throws {
        let retired = device()
        retired.isActive = false
        #expect(try rules().target(token: retired.token, device: retired, in: Audience()).outcome == .send(due: now))
        #expect(try rules().target(id: retired.binding.device, device: retired).outcome == .skip(.noActiveDevice))
    }

    @Test(arguments: [([], .noActiveDevice), (["de"], .filtered), (["de", "fr"], nil)] as [([String], Reason?)])
    func aUserWhoGetsNothingIsLoggedWithTheCause(locales: [String], reason: Reason?) throws {
        let rules = try rules(#","where":{"locales":["fr"]}"#)
        var targets: [Target] = []
        let outcome = rules.add(locales.map(device), to: &targets)
        #expect(rules.skip(of: Name(stored: "u"), after: outcome)?.outcome == reason.map(Target.Outcome.skip))
        #expect(targets.count == (reason == nil ? 1 : 0))
    }

    @Test func aPacedAudienceHasNoDeadline() throws {
        #expect(try rules(#","ttl":60"#, after: .seconds(60)).isPastDeadline)
        #expect(try !rules(#","ttl":60,"rate":1"#, after: .days(9)).isPastDeadline)
    }

    @Test func thePartsHoldEachNameOnce() throws {
        let (tokens, users) = ((0..<130).map(token), (0..<120).map { "u\($0)" })
        let audience = try Audience(reading: json(#"{"tokens":\#(list(tokens)),"users":\#(list(users))}"#))
        let fanOut = FanOut(notification: NotificationID(number: 1), app: 1, flow: .shared)
        let parts = FanOutPlan.parts(of: audience, in: fanOut, lastDevice: 9)
        let names = parts.flatMap { $0.names.tokens.map(\.text) + $0.names.users.map(\.text) }
        #expect(names == tokens + users)
    }

    @Test(arguments: 1...12)
    func aMergeOfTopicsIsTheirUnionAndFetchesEachSubscriptionOnce(seed: Int) {
        var random = SeededRandom(seed: seed)
        let topics = (0..<random.pick([2, 7, 600])).map { _ in
            Set((0..<random.below(random.chance(5) ? 3000 : 30)).map { _ in 1 + random.below(5000) }).sorted()
        }
        var merge = TopicMerge(topicCount: topics.count, after: 0)
        var (devices, fetched): ([Int], Int) = ([], 0)
        for _ in 0..<10_000 where !merge.isFinished {
            let count = 1 + random.below(400)
            if let request = merge.request(toTake: count) {
                let pages = request.topics.map { topic in
                    Array(topics[topic.index].drop { $0 <= topic.after }.prefix(request.limitEach))
                }
                fetched += pages.joined().count
                merge.receive(pages, for: request)
            }
            devices += merge.take(count).devices
        }
        #expect(devices == Set(topics.joined()).sorted())
        #expect(fetched == topics.joined().count)
    }
}
