import Basics
import Engine
import EventLoop
import Model
import Testing

/// A simulation's own account of what people have chosen and been sent. It sees each push leave, on any node.
@Loop
final class PeopleWitness {
    /// A capped purpose, and a badge.
    static let fields = #""body":"Hi","purpose":"offers","badge_increment":1"#

    private let seed: Comment
    /// By user, for each notification that has left for her: the badge that it carried, and when it was sent.
    private var badges: [String: [NotificationID: Int]] = [:]
    private var sendings: [NotificationID: Timestamp] = [:]
    private var firstPushes: [String: [NotificationID: Timestamp]] = [:]
    private var optedOut: Set<String> = []

    init(seed: Comment) { self.seed = seed }

    func sending(_ notification: NotificationID, at time: Timestamp) { sendings[notification] = time }

    /// An opt-out binds from the moment that `isHeard` returns. An opt-in may count before it has been acknowledged.
    func choose(_ isOn: Bool, for user: String, on test: TestEngine, isHeard: () async -> Void = {}) async throws {
        if isOn { optedOut.remove(user) }
        try await test.patch(user, #""preferences":{"offers":\#(isOn)}"#)
        await isHeard()
        if !isOn { optedOut.insert(user) }
    }

    func saw(_ push: Push, for user: String, now: Timestamp) {
        guard push.message.purpose != nil else { return }
        #expect(!optedOut.contains(user), "\(seed): an opt-out was ignored")
        let badge = push.message.content.badge ?? 0
        let earlier = badges[user, default: [:]].updateValue(badge, forKey: push.notification)
        #expect(earlier ?? badge == badge, "\(seed): a notification carried two badges")
        if earlier == nil { firstPushes[user, default: [:]][push.notification] = now }
    }

    /// A notification is counted between its acceptance and its first push. So three are too many for the cap of two an
    /// hour if all of that fits into one hour.
    func check(_ test: TestEngine, log: [Delivery]) async throws {
        for (user, pushes) in firstPushes {
            for start in pushes.keys.compactMap({ sendings[$0] }) {
                let within = pushes.count { sendings[$0.key] ?? start >= start && $0.value < start + .minutes(55) }
                #expect(within <= 2, "\(seed): a cap was exceeded")
            }
            let sent = Array(badges[user, default: [:]].values)
            let count = try await test.record(of: user)?.badge ?? 0
            let hers = Dictionary(
                grouping: log.filter { $0.user?.text == user && $0.purpose != nil }, by: \.notification)
            let capped = hers.filter { $0.value.contains { $0.report.reason == "Capped" } }.keys
            #expect(
                Set(sent).count == sent.count && sent.allSatisfy { $0 <= count }, "\(seed): a badge was not counted")
            #expect(count <= hers.count - capped.count, "\(seed): a badge was counted twice")
            #expect(!capped.contains { pushes[$0] != nil }, "\(seed): only some of her devices were capped")
        }
    }
}
