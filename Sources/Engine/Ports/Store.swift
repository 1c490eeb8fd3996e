import Basics
import EventLoop
import JSON
import Model

/// All that Martlet keeps. A method that changes something returns only once the change is on disk, and throws
/// `StoreUnavailable` when it could not be made. Apps never see each other's records.
package protocol Store: DeviceStore, NotificationStore, ScheduleStore, ChannelStore, OutboxStore, WorkStore {
    /// False from a failed write until writing works again.
    var isWritable: Bool { get }

    /// Must name an app before any other method is given it.
    func configure(_ apps: [AppProfile]) async throws
    /// Removes some of what finished before `cutoff`, and returns whether there may be more.
    func prune(before cutoff: Timestamp, now: Timestamp) async throws -> Bool
    /// Finishes the writes under way.
    func close() async
}

@Loop
package protocol DeviceStore: AnyObject, Sendable {
    /// Throws what `Registration.applied` throws.
    func register(_ registration: Registration, app: String, now: Timestamp) async throws -> (
        device: Device, isNew: Bool
    )
    /// Nil when there is no such device.
    func patch(_ id: DeviceID, with patch: DevicePatch, app: String, now: Timestamp) async throws -> Device?
    /// Returns whether there was such a device.
    func delete(_ id: DeviceID, app: String, now: Timestamp) async throws -> Bool
    func signOut(_ selection: DeviceSelection, app: String, now: Timestamp) async throws
    func unregister(_ selection: DeviceSelection, app: String, now: Timestamp) async throws
    /// Deletes the user's devices, and blanks the id and their tokens wherever else they stand.
    func erase(user: Name, app: String, now: Timestamp) async throws
    func add(_ devices: [ImportedDevice], to progress: ImportProgress, app: String, now: Timestamp) async throws
        -> ImportProgress
    /// Makes retired devices active again, and returns how many.
    func restore(reason: String?, retiredSince: Timestamp?, app: String) async throws -> Int

    func device(_ id: DeviceID, app: String) async throws -> Device?
    func devices(_ query: DeviceQuery, page: PageRequest, app: String) async throws -> Page<Device>
}

@Loop
package protocol NotificationStore: AnyObject, Sendable {
    func accept(_ submission: Submission, app: String, now: Timestamp) async throws -> Acceptance
    /// Judges each alone, and answers in order.
    func accept(batch: [Submission], app: String, now: Timestamp) async throws -> [Acceptance]
    /// What `accept` would answer for a key that it knows; nil for any other.
    func replay(_ idempotency: Idempotency, app: String, now: Timestamp) async throws -> Acceptance?
    /// Nil when there is no such notification.
    func cancel(_ id: NotificationID, app: String, now: Timestamp) async throws -> Notification?

    /// A receipt for a push that was not sent to that installation is dropped.
    func record(_ receipt: Receipt, app: String, now: Timestamp) async throws
    /// How many deliveries `accept` would queue and skip now.
    func countRecipients(of submission: Submission, app: String, now: Timestamp) async throws -> Counts
    func notification(_ id: NotificationID, app: String) async throws -> Notification?
    /// The request that made a notification.
    func request(of id: NotificationID, app: String) async throws -> JSON?
    func notifications(_ query: NotificationQuery, page: PageRequest, app: String) async throws -> Page<Notification>
    func deliveries(_ query: DeliveryQuery, page: PageRequest, app: String) async throws -> Page<Delivery>
    /// In order of time. `step` is whole minutes, and `span` starts and ends at multiples of it.
    func tallies(in span: Range<Timestamp>, step: TimeSpan, app: String) async throws -> [Tally]
    func backlog(app: String, now: Timestamp) async throws -> Backlog
}

/// The events that webhooks are to be told. All but health are stored by the commit that causes them.
@Loop
package protocol OutboxStore: AnyObject, Sendable {
    func announce(_ health: Health, now: Timestamp) async throws
    func take(_ turn: OutboxTurn, app: String, now: Timestamp) async throws -> (events: [Event], nextDue: Timestamp?)
    /// How many events are in the outbox, claimed or not, by the webhook's id. A webhook with none may be left out.
    func waitingEvents(app: String) async throws -> [String: Int]
}

@Loop
package protocol ScheduleStore: AnyObject, Sendable {
    func add(_ recurrence: Recurrence, app: String, now: Timestamp) async throws -> Schedule
    /// Returns whether there was such a schedule. What it has already sent goes on.
    func delete(_ id: ScheduleID, app: String) async throws -> Bool
    func schedule(_ id: ScheduleID, app: String) async throws -> Schedule?
    func schedules(page: PageRequest, app: String) async throws -> Page<Schedule>
}

@Loop
package protocol ChannelStore: AnyObject, Sendable {
    func add(_ channel: BroadcastChannel, app: String) async throws
    func delete(_ id: ChannelID, app: String) async throws
    func channel(_ id: ChannelID, app: String) async throws -> BroadcastChannel?
    func channels(page: PageRequest, app: String) async throws -> Page<BroadcastChannel>
}

/// The dispatcher's side of the store.
@Loop
package protocol WorkStore: AnyObject, Sendable {
    /// Does all of it or none, and answers each claim in order. No push is given out twice while its claim stands,
    /// and a crash ends every claim. A push that has expired, been cancelled or lost its user is logged, not given.
    func take(_ turn: Turn) async throws -> [Claimed]
    /// `observer` hears of each change before the caller who made it goes on.
    func observe(_ observer: @escaping @Loop (Changes) -> Void)
}

package struct StoreUnavailable: Error, CustomStringConvertible {
    /// Holds none of the callers' data.
    package let description: String

    package init(_ description: String) { self.description = description }
}

/// What a store must know of an app's settings.
package struct AppProfile: Sendable {
    package let name: String
    /// For each provider that the app has, those in use. The first is for devices that name none of them.
    package let environments: [ProviderKind: [Environment]]
    package let maxQueued: Int
    /// The webhooks that want each kind of event, by a name that lasts.
    package var hooks: [Event.Kind: [String]] = [:]

    package init(name: String, environments: [ProviderKind: [Environment]], maxQueued: Int) {
        self.name = name
        self.environments = environments
        self.maxQueued = maxQueued
    }

    /// Where a push goes first. Nil when the app lacks the provider.
    package func environment(for provider: ProviderKind, preferring guess: Environment?) -> Environment? {
        guard let inUse = environments[provider] else { return nil }
        return inUse.first { $0 == guess } ?? inUse.first
    }
}
