import Basics
import Model

/// What is still to be read of large audiences.
package protocol FanOutWriting: AnyObject {
    /// Those of one notification, or of all.
    func fanOuts(of id: NotificationID?) throws -> Deferred<[FanOut]>
    /// The part that counts, and the first parts of the earliest stage that has any: `limit` of names, or one of groups.
    /// They are locked, not removed. Parts that another node has reserved are passed over. Without `excluded`, it
    /// takes them of any reading.
    func takeParts(of id: NotificationID, excluding excluded: Set<ProviderKind>?, limit: Int, now: Timestamp) throws
        -> Deferred<[FanOutPart]>
    func add(_ parts: [FanOutPart]) throws
    func save(_ parts: [FanOutPart]) throws
    func remove(_ parts: [FanOutPart]) throws
    /// Gives how many it removed.
    func removeAllParts(of id: NotificationID) throws -> Deferred<Int>
    /// Notes that a fan-out has reached these devices by name, and gives those that it had not reached before.
    func markReached(_ devices: [DeviceID], by id: NotificationID) throws -> Deferred<Set<DeviceID>>
    func reached(by id: NotificationID, in range: DeviceRange) throws -> Deferred<Set<DeviceID>>
    func forgetReached(by ids: [NotificationID]) throws
    /// No device that exists has a higher id.
    func lastDeviceID() throws -> Deferred<Int>
    /// Of the topics in turn, or with none, of the whole app. Only the first starts after `range.after`.
    func countMembers(of topics: [Name], range: DeviceRange, app: AppID, limit: Int) throws -> Deferred<MemberCount>
}
