import Basics
import Model

/// No node waits for a notification's row. One that finds it held by another stores what it has changed beside the row, as
/// a delta. Whoever reads the row adds its deltas, and whoever holds it next folds them in.
///
/// A delta has the shape of a record. Its numbers are differences, and its `createdAt` is when it must be folded in.
extension NotificationRecord {
    /// What has changed since `base`.
    func delta(from base: NotificationStanding, foldBy time: Timestamp) -> NotificationRecord {
        var delta: NotificationRecord = NotificationRecord(
            app: app, notification: Notification(id: id, createdAt: time))
        for status in Delivery.Status.allCases {
            delta.notification.counts[status] = notification.counts[status] - base.counts[status]
        }
        delta.notification.received = notification.received - base.received
        delta.notification.opened = notification.opened - base.opened
        delta.notification.reading.size = notification.reading.size - base.reading.size
        delta.notification.reading.read = notification.reading.read - base.reading.read
        delta.notification.reading.openParts = notification.reading.openParts - base.reading.openParts
        if isCancelled { delta.notification.status = .cancelled }
        // Whether cancelling cuts it short depends on whether the holder has started it meanwhile.
        delta.notification.reading.isCutShort = notification.reading.isCutShort && base.status != .scheduled
        if wakeAt != base.wakeAt { delta.wakeAt = wakeAt }
        return delta
    }

    /// Deltas give the same result in any order.
    package mutating func add(delta: NotificationRecord) {
        for status in Delivery.Status.allCases { notification.counts[status] += delta.notification.counts[status] }
        notification.received += delta.notification.received
        notification.opened += delta.notification.opened
        notification.reading.size += delta.notification.reading.size
        notification.reading.read += delta.notification.reading.read
        notification.reading.openParts += delta.notification.reading.openParts
        guard !isFinished else { return }
        if delta.isCancelled { cancel() }
        if delta.notification.reading.isCutShort { notification.reading.isCutShort = true }
        if let time = delta.wakeAt { wake(by: time) }
    }
}
