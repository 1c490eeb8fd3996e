import Basics
import Model

/// The groups of an audience, while its fan-out is being read.
final class AudienceGroups {
    /// Empty for everyone.
    let topics: [Name]
    lazy var topicSet: Set<Name> = Set(topics)
    /// Whether some of its devices may have been reached by name already.
    let hasNames: Bool
    /// By part. One that is not at its part's position is from a transaction that failed, or another node has read on.
    var merges: [Int: TopicMerge] = [:]
    var usedAt: Timestamp

    init(of audience: Audience, now: Timestamp) {
        topics = audience.isEveryone ? [] : audience.topics
        hasNames = audience.namedCount > 0
        usedAt = now
    }
}

/// What one writer keeps between transactions, to save decoding it again. Requests do not change and ids are never
/// given twice, so it holds whether or not a transaction commits, and on any number of nodes.
final class Caches {
    struct Entry {
        /// Nil for one that cannot be read.
        let message: Message?
        let weight: Int
    }

    private static let weightLimit: Int = 16 << 20
    private static let groupsLife: TimeSpan = .minutes(1)

    private(set) var messages: [NotificationID: Entry] = [:]
    var groups: [NotificationID: AudienceGroups] = [:]
    /// New notifications whose pushes are all claimed, and so will soon be settled. The first step that opens one takes it
    /// out, so none is ever stale. It stays empty where other nodes write too.
    private(set) var fresh: NotificationIndex = NotificationIndex()
    /// Each app's queue depths, as they were last read.
    var depths: [AppID: (depths: [LaneID: Int], readAt: Timestamp)] = [:]
    private var weight: Int = 0
    private var trimmedAt: Timestamp = .distantPast

    /// `bytes` is the size of its JSON.
    func keep(_ message: Message?, of id: NotificationID, bytes: Int) {
        let entry: Entry = Entry(message: message, weight: 512 + 3 * bytes)
        weight += entry.weight - (messages.updateValue(entry, forKey: id)?.weight ?? 0)
    }

    /// To call as a new notification is saved.
    func keepIfFresh(_ notification: OpenNotification) {
        guard notification.record.wakeAt == nil, !notification.record.isFinished else { return }
        notification.loaded = notification.record.standing
        notification.message = nil
        fresh.insert(notification)
    }

    func dropMessage(of id: NotificationID) {
        if !messages.isEmpty { weight -= messages.removeValue(forKey: id)?.weight ?? 0 }
    }

    /// To call between transactions.
    func trim(now: Timestamp) {
        if weight > Self.weightLimit {
            messages = [:]
            weight = 0
        }
        guard !(.zero..<Self.groupsLife).contains(now - trimmedAt) else { return }
        groups = groups.filter { now - $0.value.usedAt < Self.groupsLife }
        fresh = NotificationIndex()
        trimmedAt = now
    }
}
