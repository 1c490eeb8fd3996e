import Basics
import EventLoop
import Model
import Testing

@testable import Engine

/// A simulation's own account of what people have chosen and been sent. It sees each push and its answer, on any node.
@Loop
final class PeopleWitness {
    /// A capped purpose, and a badge.
    static let fields = #""body":"Hi","purpose":"offers","badge_increment":1"#

    private let seed: Comment
    /// By user, for each notification that has left for her: the badge that it carried, and when it was sent.
    private var badges: [String: [NotificationID: Int]] = [:]
    private var sendings: [NotificationID: Timestamp] = [:]
    private var firstPushes: [String: [NotificationID: Timestamp]] = [:]
    /// What was unfinished at a crash, and so may have been counted without leaving.
    private var inDoubt: Set<NotificationID> = []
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

    func saw(_ push: Push, for user: String) {
        #expect(push.message.purpose == nil || !optedOut.contains(user), "\(seed): an opt-out was ignored")
    }

    func heard(_ answer: Answer, to push: Push, for user: String, now: Timestamp) {
        guard push.message.purpose != nil, answer.hasLeft else { return }
        let badge = push.message.content.badge ?? 0
        let earlier = badges[user, default: [:]].updateValue(badge, forKey: push.notification)
        #expect(earlier ?? badge == badge, "\(seed): a notification carried two badges")
        if earlier == nil { firstPushes[user, default: [:]][push.notification] = now }
    }

    /// A cap's window passes with the clock, so what waits now may be counted in another.
    func clockJumped(_ test: TestEngine) async throws {
        for row in try await test.deliveries({ $0.status = .queued }) { sendings[row.notification] = .distantPast }
    }

    func crashed(_ test: TestEngine) async throws {
        inDoubt.formUnion(try await test.deliveries { $0.status = .queued }.map(\.notification))
    }

    /// A notification is counted between its acceptance and its first answer. So three are too many for the cap of two an
    /// hour if all of that fits into one hour.
    func check(_ test: TestEngine, log: [Delivery]) async throws {
        for (user, rows) in Dictionary(grouping: log.filter { $0.purpose != nil }, by: { $0.user?.text ?? "" }) {
            let pushes = firstPushes[user] ?? [:]
            for start in pushes.keys.compactMap({ sendings[$0] }) where start > .distantPast {
                let within = pushes.count { sendings[$0.key] ?? start >= start && $0.value < start + .minutes(55) }
                #expect(within <= 2, "\(seed): a cap was exceeded")
            }
            let hers = Dictionary(grouping: rows, by: \.notification)
            let capped = hers.filter { $0.value.contains { $0.report.reason == "Capped" } }.keys
            let spent = Set(pushes.keys).union(inDoubt.intersection(hers.keys))
            let ledger = try await test.engine.search(in: "shop") {
                try $0.reader.ledger(of: .user(Name(stored: user)), app: $0.app)
            }
            #expect((pushes.count...spent.count).contains(ledger?.badge ?? 0), "\(seed): the badge is not what left")
            #expect(
                spent.isSuperset(of: ledger?.uses.compactMap(\.notification) ?? []),
                "\(seed): a cap counts what never left")
            #expect(capped.isEmpty || spent.count >= 2, "\(seed): she was capped by what never left")
            #expect(!capped.contains { pushes[$0] != nil }, "\(seed): only some of her devices were capped")
        }
    }
}
