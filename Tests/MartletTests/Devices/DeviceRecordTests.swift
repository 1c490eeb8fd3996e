import Basics
import Model
import Testing

@testable import Engine

struct DeviceRecordTests {
    private let now = Timestamp(milliseconds: 1_800_000_000_000)
    private let own = DeviceToken(stored: token(1))

    @Test(
        arguments: [(nil, "a", 1, 0), ("a", "a", 0, 0), ("a", "b", 1, 1), ("a", nil, 1, 1)]
            as [(String?, String?, Int, Int)])
    func onlyAUserWhoLeavesTakesHerPushesAlong(before: String?, after: String?, binding: Int, owner: Int) {
        var device = Device(id: DeviceID(number: 1), token: own, createdAt: now)
        device.user = before.map(Name.init(stored:))
        var record = StoredDevice(app: 1, device: device)
        device.user = after.map(Name.init(stored:))
        let ended = record.endBinding(for: device, endsGuest: false, now: now)
        #expect(record.bindingVersion == binding)
        #expect(record.ownerVersion == owner)
        #expect(ended?.user?.text == (binding == 0 ? nil : before))
    }

    @Test func aRequestIsForWhoeverHadTheDeviceAtItsStamp() {
        let (alice, bob) = (1, 2)
        var tenures = Tenures()
        tenures.end(of: alice, at: 10)
        tenures.end(of: bob, at: 20)
        let admitted = { (user: Int?) in [5, 15, 25].filter { tenures.admits($0, presentUser: user) } }
        #expect([admitted(alice), admitted(bob), admitted(nil)] == [[5, 25], [15, 25], [25]])
    }

    @Test func aStrangerWhoKeepsComingDoesNotPushOutTheFirstTenure() {
        var tenures = Tenures()
        for round in 1...100 { tenures.end(of: round % 2, at: 10 * round) }
        #expect(tenures.ended.count == 16 && tenures.admits(5, presentUser: 1) && !tenures.admits(15, presentUser: 1))
    }

    @Test(arguments: [(1, 0, true), (1, -1, false), (2, 0, false)])
    func aProvidersWordRetiresOnlyTheTokenAndTheRegistrationThatItWasAbout(number: Int, seconds: Int, isRetired: Bool) {
        var standing = DeviceStanding(id: DeviceID(number: 1), token: own, provider: .apns, registeredAt: now)
        standing.apply(
            .retire(asOf: now + .seconds(seconds)), about: DeviceToken(stored: token(number)), reason: "Unregistered",
            now: now)
        #expect((standing.retirement != nil) == isRetired)
    }
}
