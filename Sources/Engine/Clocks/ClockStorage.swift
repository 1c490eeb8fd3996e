import Basics

/// What lets stored times recover from a clock that was ahead.
package protocol ClockWriting: AnyObject {
    /// Nil until one has been saved.
    func clockMark() throws -> Deferred<ClockMark?>
    func save(_ mark: ClockMark) throws
    /// Removes the first pushes of a queue that were queued after `time`, among those that are due from `due` on.
    func takeQueued(after time: Timestamp, from queue: QueueID, dueFrom due: Timestamp, limit: Int) throws -> Deferred<
        [QueuedPush]
    >
    /// Makes the events that are due after `time` due `now`, and gives their webhooks.
    func hastenEvents(dueAfter time: Timestamp, to now: Timestamp) throws -> Deferred<Set<String>>
}
