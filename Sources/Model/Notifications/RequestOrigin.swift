import Basics
import JSON

/// Where the JSON of a request comes from. What has been acknowledged is decoded, and never judged again.
package enum RequestOrigin: Sendable {
    case caller
    /// `zoneOffset` is what its `time_zone` came to when it was stored, in seconds east of UTC. `rejected` are the
    /// tokens that were refused then.
    case storage(zoneOffset: Int?, rejected: [RejectedToken] = [])

    var isCaller: Bool { if case .caller = self { true } else { false } }

    /// The zone by its name, whose rules may have been corrected since. If the name has gone, the stored offset.
    func zone(named json: JSON) throws -> TimeZone {
        guard case .storage(let offset?, _) = self else { return try TimeZone.read(json) }
        let name: String = try json.readString()
        return TimeZone.named(name) ?? TimeZone(name: name, fixedOffset: offset)
    }
}
