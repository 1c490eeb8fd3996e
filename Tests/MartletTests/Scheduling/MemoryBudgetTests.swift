import Basics
import Model
import Testing

@testable import Engine

struct MemoryBudgetTests {
    private let limit = 8 << 20

    /// Apps claim as their grants allow, and their pushes come back in any order. Some apps' never do.
    @Test(arguments: 0..<20)
    func claimsAndCachesStayWithinTheLimit(seed: Int) {
        var random = SeededRandom(seed: seed)
        var scheduler = Scheduler<Void>(hasBulkWriter: true, memory: MemoryBudget(limit: limit))
        var cache = Cache<Void>()
        let apps = 1 + random.below(8)
        let sizes = [600, 600, 3000, 100_000, 400_000]
        var held: [[(NotificationID, Footprint)]] = Array(repeating: [], count: apps)
        for step in 0..<300 {
            let app = random.below(apps)
            scheduler.add((), to: Line(app, .bulk, .rounds), rows: 100)
            let meter = Meter(scheduler.plan([.bulk], now: .zero)[0].grant)
            let wasEmpty = held[app].isEmpty
            let cacheLimit = scheduler.memory.leftForCaches
            var claimed: [(NotificationID, Footprint)] = []
            for number in 0..<1 + random.below(10) {
                let id = NotificationID(number: 10 * step + number)
                let notification = OpenNotification(
                    new: NotificationRecord(app: app, notification: Notification(id: id, createdAt: .distantPast)))
                let bytes = random.pick(sizes)
                notification.messageBytes = bytes
                cache.keep((), of: id, bytes: bytes)
                for _ in 0..<random.pick([1, 50]) where meter.reserve(pushOf: notification) {
                    claimed.append((id, Footprint(messageBytes: bytes)))
                }
            }
            cache.trim(to: cacheLimit)
            #expect(cache.bytes <= cacheLimit)
            #expect(!wasEmpty || !claimed.isEmpty, "an app that holds nothing can always send")
            scheduler.memory.hold(claimed, of: app, in: .bulk)
            held[app] += claimed

            let messages = Dictionary(held.joined().map { ($0.0, $0.1.shared) }) { first, _ in first }
            #expect(scheduler.memory.held == held.joined().reduce(messages.values.reduce(0, +)) { $0 + $1.1.own })
            #expect(scheduler.memory.held <= limit + apps * 401_000)

            let other = random.below(apps)
            guard other.isMultiple(of: 2) else { continue }
            held[other].shuffle(using: &random)
            let count = random.below(held[other].count + 1)
            scheduler.memory.release(held[other].suffix(count), of: other, in: .bulk)
            held[other].removeLast(count)
        }
    }

    @Test func anAppsBulkWorkLeavesMemoryForItsSmallSends() {
        var memory = MemoryBudget(limit: limit)
        memory.hold([(NotificationID(number: 1), Footprint(messageBytes: limit / 2))], of: 1, in: .bulk)
        #expect(memory.allowance(of: 1, in: .bulk) == 0 && memory.allowance(of: 1, in: .small) > limit / 5)
    }

    @Test func whatIsUsedOutlastsWhatIsNot() {
        var cache = Cache<Void>()
        for number in 0..<100 {
            cache.keep((), of: NotificationID(number: number), bytes: 10)
            #expect(cache.use(NotificationID(number: 0)) != nil)
            cache.trim(to: 100)
        }
        #expect(cache.use(NotificationID(number: 1)) == nil)
    }
}
