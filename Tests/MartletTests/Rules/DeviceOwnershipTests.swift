import Basics
import Model
import Testing

@testable import Engine

struct DeviceOwnershipTests {
    private let now = Timestamp(milliseconds: 1_800_000_000_000)
    private let own = DeviceToken(stored: token(1))

    @Test(
        arguments: [(nil, "a", 1, 0), ("a", "a", 0, 0), ("a", "b", 1, 1), ("a", nil, 1, 1)]
            as [(String?, String?, Int, Int)])
    func onlyAUserWhoLeavesTakesHerPushesAlong(before: String?, after: String?, binding: Int, owner: Int) {
        var device = Device(id: DeviceID(number: 1), token: own, createdAt: now)
        device.setUser(before.map(Name.init(stored:)))
        let stored = StoredDevice(app: 1, device: device)
        device.setUser(after.map(Name.init(stored:)))
        let (record, ended) = stored.changed(to: device, now: now)
        #expect(record?.bindingVersion == binding)
        #expect(record?.ownerVersion == owner)
        #expect(ended?.user?.text == (binding == 0 ? nil : before))
    }

    @Test(arguments: [(1, 0, true), (1, -1, false), (2, 0, false)])
    func aProvidersWordRetiresOnlyTheTokenAndTheRegistrationThatItWasAbout(number: Int, seconds: Int, isRetired: Bool) {
        var standing = DeviceStanding(id: DeviceID(number: 1), token: own, registeredAt: now)
        standing.apply(
            .retire(asOf: now + .seconds(seconds)), about: DeviceToken(stored: token(number)), reason: "Unregistered",
            now: now)
        #expect((standing.retirement != nil) == isRetired)
    }
}
