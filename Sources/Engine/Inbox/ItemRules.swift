import Basics
import Model

/// Decides who gets an inbox item for one notification, and what the item stores. Quiet hours, caps, expiry and a device's opt-out do not
/// apply, since they are about interrupting the user.
struct ItemRules {
    private let message: Message
    private let purpose: Purpose?
    private let start: Timestamp
    private let policy: PeoplePolicy
    private let collapse: Int?
    private let thread: Int?

    init(_ message: Message, collapseID: String?, purpose: Purpose?, start: Timestamp, policy: PeoplePolicy) {
        self.message = message
        self.purpose = purpose
        self.start = start
        self.policy = policy
        collapse = collapseID.map(ItemRecord.digest)
        thread = message.content.threadID.map(ItemRecord.digest)
    }

    /// Whether the user's language, zone or tags matter. They come from her profile, since her devices may disagree.
    var needsProfile: Bool {
        message.personalization != nil || !message.content.translations.isEmpty || message.timing.isLocal
    }

    func isOff(for person: Person?) -> Bool { purpose?.isEnabled(for: person) == false }

    /// Whether the purpose stays off on this device, which then gives its user no item.
    func isOff(on device: Addressee) -> Bool { device.keepsOff(purpose) }

    /// Whether the user has refused the message, on her record or on one of these devices.
    func isRefused(by person: Person?, on devices: [Device]) -> Bool {
        isOff(for: person) || devices.contains { Addressee(device: $0, person: person).refuses(purpose) }
    }

    /// Whether `where` admits a device of hers, or without one, her record alone.
    func admits(_ addressee: Addressee) -> Bool { message.filter?.admits(addressee, asOf: start) != false }

    /// When the item should appear for this user.
    func due(for reader: Addressee) -> Timestamp {
        max(start, message.timing.localMoment(for: reader, appZone: policy.timeZone) ?? start)
    }

    /// Nil if the purpose is off for her, or a placeholder has no value.
    func item(_ key: InboxKey, for reader: Addressee, now: Timestamp) -> ItemRecord? {
        let language: Int? = message.language(for: reader.locale)
        guard !isOff(for: reader.person), message.personalization?.lacksTag(for: reader, language: language) != true
        else { return nil }
        var item = ItemRecord(key: key, createdAt: now)
        item.collapse = collapse
        item.thread = thread
        item.setsBadge = message.countsUnread
        item.language = language
        if let personalization = message.personalization {
            item.tags = personalization.kept(of: Filling(for: reader, under: policy), language: language)
        }
        return item
    }
}

extension ItemRecord {
    /// Whether this item replaces one with the same `collapse_id`. The later arrival wins, unless it is older news that a `rate` held back.
    func replaces(_ present: ItemRecord, havingBeenDueAt due: Timestamp) -> Bool {
        key.notification.number > present.key.notification.number || due >= present.createdAt
    }
}

extension InboxChange {
    /// The items that this change applies to.
    func items(among all: [ItemRecord]) -> [ItemRecord] {
        switch self {
        case .read(let ids), .delete(let ids): return all.filter { ids.contains($0.key.notification) }
        case .readThread(let name):
            let thread: Int = ItemRecord.digest(of: name)
            return all.filter { $0.thread == thread }
        case .readUpTo(let id):
            guard let last = all.first(where: { $0.key.notification == id }) else { return [] }
            return all.filter { $0.place <= last.place }
        }
    }
}
