import Basics
import Model

/// No node waits for a notification's row. One that finds it held by another stores what it has changed beside the row, as
/// a delta. Whoever reads the row adds its deltas, and whoever holds it next folds them in.
///
/// A delta has the shape of a record. Its numbers are differences, and its `createdAt` is when it must be folded in.
extension NotificationRecord {
    private static var sums: [WritableKeyPath<Notification, Int>] {
        [\.received, \.opened, \.reading.size, \.reading.read, \.reading.openParts]
    }

    /// What has changed since `base`.
    func delta(from base: NotificationRecord, foldBy time: Timestamp) -> NotificationRecord {
        var delta: NotificationRecord = NotificationRecord(
            app: app, notification: Notification(id: id, createdAt: time))
        for status in Delivery.Status.allCases {
            delta.notification.counts[status] = notification.counts[status] - base.notification.counts[status]
        }
        for sum in Self.sums {
            delta.notification[keyPath: sum] = notification[keyPath: sum] - base.notification[keyPath: sum]
        }
        if isCancelled { delta.notification.status = .cancelled }
        // Whether cancelling cuts it short depends on whether the holder has started it meanwhile.
        delta.notification.reading.isCutShort = notification.reading.isCutShort && !base.isScheduled
        if wakeAt != base.wakeAt { delta.wakeAt = wakeAt }
        return delta
    }

    /// Deltas give the same result in any order.
    package mutating func add(delta: NotificationRecord) {
        for status in Delivery.Status.allCases { notification.counts[status] += delta.notification.counts[status] }
        for sum in Self.sums { notification[keyPath: sum] += delta.notification[keyPath: sum] }
        guard !isFinished else { return }
        if delta.isCancelled { cancel() }
        if delta.notification.reading.isCutShort { notification.reading.isCutShort = true }
        if let time = delta.wakeAt { wake(by: time) }
    }
}
