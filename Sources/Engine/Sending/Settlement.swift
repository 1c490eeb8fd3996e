import Basics
import Model

/// What is to become of a claimed push.
package struct Settlement: Sendable {
    package enum Disposition: Equatable, Sendable {
        case finished(Delivery.Status, in: Environment)
        /// Back to the queue, on the same route or in its other environment. Without a time, it keeps its place.
        case waits(in: Environment, Lane.Kind, until: Timestamp?)
        /// Back to its lane, but among those that wait for the same destination.
        case parked(for: Destination)
    }

    /// What the answer teaches about the device. It holds only while the device has the token that was tried.
    package enum DeviceUpdate: Equatable, Sendable {
        case environment(Environment)
        /// Unless the device has registered since that moment.
        case retire(asOf: Timestamp?)
    }

    package let push: Push
    package let disposition: Disposition
    package let report: Report
    package let deviceUpdate: DeviceUpdate?
    /// Whether the push has left under this claim, which spends its `Reservation`.
    package var hasLeft: Bool = false
    /// What the clock showed at the provider's answer.
    var answeredAt: Timestamp = .distantPast

    /// Without a new `report`, the push's own still stands.
    package init(_ push: Push, _ disposition: Disposition, report: Report? = nil, deviceUpdate: DeviceUpdate? = nil) {
        self.push = push
        self.report = report ?? push.report
        self.disposition = disposition
        self.deviceUpdate = deviceUpdate
    }

    /// Back to its place in its lane, so that what has waited leaves oldest first.
    static func released(_ push: Push, report: Report? = nil) -> Settlement {
        Settlement(push, .waits(in: push.lane.environment, push.lane.kind, until: nil), report: report)
    }

    /// Whether the provider has accepted the push, or may have without its answer coming back.
    var mayHaveArrived: Bool {
        if case .finished(.accepted, _) = disposition { return true }
        return [Reason.timeout.rawValue, Reason.connectionLost.rawValue].contains(report.reason)
    }
}
