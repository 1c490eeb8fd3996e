import Basics
import Model

/// The part of a `Transaction` that keeps devices and installations.
package protocol DeviceWriting: AnyObject {
    /// Those that exist, in any order. It also keeps other nodes from making them, and from changing their members.
    func lockInstallations(_ ids: [Installation], app: AppID) throws -> Deferred<[StoredInstallation]>
    /// Those that exist, in any order.
    func lockDevices(tokens: [DeviceToken], ids: [DeviceID], app: AppID) throws -> Deferred<[StoredDevice]>
    func members(of installations: [Installation], app: AppID) throws -> Deferred<[[InstallationMember]]>
    func apply(_ changes: DeviceChanges) throws

    /// Those that exist, in any order.
    func lockStandings(of ids: [DeviceID]) throws -> Deferred<[DeviceStanding]>
    func save(_ standings: [DeviceStanding]) throws
    func adjustDeviceCounts(by changes: [DeviceCohort: Int]) throws
    /// Takes the user and the tokens out of the bindings that have ended, and the user out of the former tokens.
    func blankHistory(user: Name, tokens: [DeviceToken], app: AppID) throws

    /// No device that exists has a higher id.
    func lastDeviceID() throws -> Deferred<Int>
    /// Of the topics in turn, or with none, of the whole app. Only the first starts after `range.after`.
    func countMembers(of topics: [Name], range: DeviceRange, app: AppID, limit: Int) throws -> Deferred<MemberCount>
}
