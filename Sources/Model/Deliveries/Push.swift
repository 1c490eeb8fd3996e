import Basics

/// A waiting delivery that a dispatcher has claimed. It must come back to the store as a `Settlement`.
/// A class, because it passes through many hands and a copy would retain each of its parts.
package final class Push: Sendable {
    package let id: Int
    /// The store's own proof of the claim, which means nothing to others.
    package let lease: Int
    package let message: Message
    package let token: DeviceToken
    /// Nil for a token that is not registered.
    package let binding: Binding?
    /// The environment that its device is registered with, or was found to be in.
    package let knownEnvironment: Environment?
    package let reference: PushReference
    package let context: RenderContext
    /// Of the attempts before this one.
    package let report: Report

    package init(
        id: Int, lease: Int, message: Message, token: DeviceToken, binding: Binding?,
        knownEnvironment: Environment? = nil,
        reference: PushReference, context: RenderContext, report: Report
    ) {
        self.id = id
        self.lease = lease
        self.message = message
        self.token = token
        self.binding = binding
        self.knownEnvironment = knownEnvironment
        self.reference = reference
        self.context = context
        self.report = report
    }

    package var notification: NotificationID { context.notification }
    package var expiresAt: Timestamp { context.expiresAt }
}

/// A device with the token and user that it had at one time. The log points at these, and so holds neither.
package struct Binding: Hashable, Sendable {
    package let device: DeviceID
    /// Goes up whenever the device's token or user changes.
    package let version: Int

    package init(device: DeviceID, version: Int) {
        self.device = device
        self.version = version
    }
}
