import Basics
import Cryptography
import Model

/// A waiting delivery that the dispatcher has claimed. It must come back to the engine as a `Settlement`.
/// A class, because it passes through many hands and a copy would retain each of its parts.
package final class Push: Sendable {
    /// Who holds it, and its place in its lane should it go back.
    package struct Claim: Sendable {
        let claimant: Claimant
        let flow: Flow
        let due: Timestamp
        var isByTopic: Bool = false
        /// The digest of its person, if a change to her record must withdraw it.
        var person: Int?

        /// For a push that is in no queue, such as the one that checks a credential.
        package static var none: Claim { Claim(claimant: Claimant(number: 0), flow: .shared, due: .distantPast) }
    }

    package let id: Int
    let claim: Claim
    package let message: Message
    package let token: DeviceToken
    package let subscriptionKeys: SubscriptionKeys?
    /// Nil for a token that is not registered.
    package let binding: Binding?
    /// The environment that its device is registered with, or was found to be in.
    package let knownEnvironment: Environment?
    package let reference: PushReference
    package let context: RenderContext
    /// Of the attempts before this one.
    package let report: Report

    package init(
        id: Int, claim: Claim = .none, message: Message, token: DeviceToken, subscriptionKeys: SubscriptionKeys? = nil,
        binding: Binding?,
        knownEnvironment: Environment? = nil, reference: PushReference, context: RenderContext, report: Report
    ) {
        self.id = id
        self.claim = claim
        self.message = message
        self.token = token
        self.subscriptionKeys = subscriptionKeys
        self.binding = binding
        self.knownEnvironment = knownEnvironment
        self.reference = reference
        self.context = context
        self.report = report
    }

    package var notification: NotificationID { context.notification }
    package var expiresAt: Timestamp { context.expiresAt }
}
