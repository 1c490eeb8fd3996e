import Basics
import Model

/// What has been counted for one person: her badge, and the notifications that her caps still remember.
package struct Ledger: Equatable, Sendable {
    /// One notification that has left for her.
    package struct Use: Equatable, Sendable {
        package let purpose: Name
        package let time: Timestamp

        package init(purpose: Name, time: Timestamp) {
            self.purpose = purpose
            self.time = time
        }
    }

    /// What was decided for her at the first push of a notification. Her other devices and every retry go by it.
    package enum Entry: Equatable, Sendable {
        case capped
        case counted(badge: Int?)
    }

    package let id: Int
    package var badge: Int = 0
    package var uses: [Use] = []
    /// After this no cap needs it.
    package var neededUntil: Timestamp = .distantPast

    package init(id: Int) { self.id = id }

    func hasReachedCap(of purpose: Purpose, now: Timestamp) -> Bool {
        purpose.caps.contains { cap in
            uses.count { $0.time > now - cap.per && $0.purpose == purpose.name } >= cap.count
        }
    }

    /// Counts a notification that is leaving, and forgets the uses that no cap can need again.
    mutating func count(purpose: Purpose?, badgeIncrement: Int?, now: Timestamp) -> Entry {
        neededUntil = max(neededUntil, now)
        if let purpose, let longest = purpose.caps.lazy.map(\.per).max() {
            uses.removeAll { now - $0.time >= ($0.purpose == purpose.name ? longest : Purpose.Cap.windows.upperBound) }
            uses.append(Use(purpose: purpose.name, time: now))
            neededUntil = max(neededUntil, now + longest)
        }
        guard let badgeIncrement else { return .counted(badge: nil) }
        badge = min(max(0, badge + badgeIncrement), PersonRecord.largestBadge)
        return .counted(badge: badge)
    }
}

/// A person's ledger, and what it says of one notification.
package struct Account: Equatable, Sendable {
    package struct Key: Hashable, Sendable {
        package let app: AppID
        package let person: PersonID
        package let notification: NotificationID
    }

    package var ledger: Ledger
    package var entry: Ledger.Entry?

    package init(ledger: Ledger, entry: Ledger.Entry? = nil) {
        self.ledger = ledger
        self.entry = entry
    }

    var badge: Int? { if case .counted(let badge) = entry { badge } else { nil } }
}
