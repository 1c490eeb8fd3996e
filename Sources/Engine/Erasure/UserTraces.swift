import Model

/// Where a user is mentioned, apart from her devices and her record.
package struct UserTraces: Sendable {
    /// The installations that are signed in as her.
    package var installations: [Installation] = []
    /// Her devices as they were when they were taken.
    package var setAside: [SetAsideDevice] = []
    /// What the backend had set for her on tokens that another installation has taken. Those that have been unregistered
    /// since have no device.
    package var displaced: [(device: DeviceID?, interests: Interests)] = []

    package init() {}
}

/// What an export has of a user, besides her record, devices, deliveries and requests.
package struct UserHistory: Sendable {
    /// Her bindings that have ended.
    package let formerBindings: [BindingRecord]
    /// Topics and tags that apply again if she gets a token back.
    package let setAside: [(device: DeviceID?, interests: Interests)]
    /// The notifications that her caps still count.
    package let capUses: [Ledger.Use]
    package let audited: [AuditEntry]
    package let subject: Erasure
}
