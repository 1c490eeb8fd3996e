import Basics

/// One row of an import. It is no registration: it keeps the source's time, or none, and revives no opt-out.
package struct ImportedDevice: Sendable {
    /// The reason of a device whose user had opted out at its source. Only registering, or restoring this reason by
    /// name, makes it active.
    package static let optedOut: String = "OptedOut"

    package var fields: Registration
    package var registeredAt: Timestamp?
    package var retiredBecause: String?

    package init(fields: Registration) { self.fields = fields }

    package var isOptOut: Bool { retiredBecause == Self.optedOut || fields.hasOptedOut == true }

    package func applied(to current: Device, now: Timestamp) throws -> Device {
        var device = try fields.applied(to: current, siblings: [], now: now)
        device.registeredAt = [current.registeredAt, registeredAt.map { min($0, now) }].compactMap(\.self).max()
        device.retirement =
            current.retirement?.reason == Self.optedOut
            ? current.retirement : retiredBecause.map { .init(reason: $0, at: now) }
        return device
    }
}

/// How an import stands between its batches.
package struct ImportProgress: Sendable {
    package let overwrites: Bool
    package let isDryRun: Bool
    package var created: Int = 0
    package var updated: Int = 0
    package var skipped: [SkipCause: Int] = [:]
    /// Devices from this one on came with the import.
    package var firstCreated: DeviceID?

    package init(overwrites: Bool, isDryRun: Bool) {
        self.overwrites = overwrites
        self.isDryRun = isDryRun
    }
}
