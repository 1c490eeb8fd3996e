import Basics
import Model

/// Pauses, labels and the audit log.
package protocol ControlWriting: AnyObject {
    /// Its `changedAt` is `now`, or later if that is needed to follow the last.
    func setPaused(_ isPaused: Bool, app: AppID, now: Timestamp) throws
    /// Waits for the rows, so that `takeNotifications` then holds them.
    func lockNotifications(_ ids: [NotificationID]) throws
    /// Locks the labels, and gives for each the first that are neither finished nor, as far as their rows say, cancelled.
    func lockUnfinished(labelled keys: [LabelKey], after: Int, limitEach: Int) throws -> Deferred<[[NotificationID]]>
    func add(_ entry: AuditEntry) throws
}

package protocol ControlReading: AnyObject {
    /// In falling order of time and number, which `before` has.
    func auditEntries(before: Cursor, since: Timestamp, limit: Int) throws -> [(number: Int, entry: AuditEntry)]
}
