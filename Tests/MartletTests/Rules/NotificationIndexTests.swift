import Basics
import Model
import Testing

@testable import Engine

struct NotificationIndexTests {
    @Test(arguments: 0..<5)
    func itAgreesWithADictionary(seed: Int) {
        var random = SeededRandom(seed: seed)
        let index = NotificationIndex()
        var expected: [NotificationID: OpenNotification] = [:]
        for _ in 0..<2000 {
            let id = NotificationID(number: random.pick([0, 1 << 30]) + random.below(70))
            #expect(index[id] === expected[id])
            if expected[id] != nil || random.chance(70) {
                #expect(index.remove(id) === expected.removeValue(forKey: id))
                continue
            }
            let record = NotificationRecord(app: 1, notification: Notification(id: id, createdAt: .distantPast))
            let notification = OpenNotification(new: record)
            index.insert(notification)
            expected[id] = notification
        }
    }
}
