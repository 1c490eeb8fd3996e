import Basics
import Cryptography
import Model

/// All that is kept of a device.
package struct StoredDevice: Sendable {
    package let app: AppID
    package var device: Device
    package var bindingVersion: Int
    /// A push that was queued under an earlier binding than this was for a user who has left.
    package var ownerVersion: Int

    package init(app: AppID, device: Device, bindingVersion: Int = 0, ownerVersion: Int = 0) {
        self.app = app
        self.device = device
        self.bindingVersion = bindingVersion
        self.ownerVersion = ownerVersion
    }

    var cohort: DeviceCohort { DeviceCohort(app: app, provider: device.provider, isRetired: device.retirement != nil) }
}

/// What sending needs of a device. A class, because it is read once and then only pointed at.
package final class Recipient {
    package let binding: Binding
    package let ownerVersion: Int
    package let token: DeviceToken
    package var provider: ProviderKind = .apns
    package var environment: Environment?
    package var kind: TokenKind = .app
    package var isActive: Bool = true
    package var permissions: Permissions?
    package var locale: Name?
    package var publicKey: PublicKey?
    package var subscriptionKeys: SubscriptionKeys?
    package var hasOptedOut: Bool = false
    /// Her record, if she has one and `DeviceScope.person` asked for it.
    package var person: Person?
    /// The rest, when `DeviceScope.isWhole` asked for it.
    package var addressee: Addressee?

    package init(binding: Binding, ownerVersion: Int, token: DeviceToken) {
        self.binding = binding
        self.ownerVersion = ownerVersion
        self.token = token
    }

    func follows(anyOf topics: Set<Name>) -> Bool {
        addressee?.device.interests.topics.keys.contains(where: topics.contains) == true
    }
}

extension Message {
    func lacksKey(of device: Recipient?, on provider: ProviderKind) -> Bool {
        lacksKey(
            on: provider, hasPublicKey: device?.publicKey != nil, hasSubscriptionKeys: device?.subscriptionKeys != nil)
    }
}

/// The part of a device that a provider's answer can change.
package struct DeviceStanding: Equatable, Sendable {
    package let id: DeviceID
    package let token: DeviceToken
    package let registeredAt: Timestamp?
    package var environment: Environment?
    package var retirement: Device.Retirement?
    /// These two are only read.
    package var app: AppID = 0
    package var provider: ProviderKind = .apns

    package init(id: DeviceID, token: DeviceToken, registeredAt: Timestamp?) {
        self.id = id
        self.token = token
        self.registeredAt = registeredAt
    }

    var cohort: DeviceCohort { DeviceCohort(app: app, provider: provider, isRetired: retirement != nil) }
}

/// The devices that are counted together.
package struct DeviceCohort: Hashable, Sendable {
    package let app: AppID
    package let provider: ProviderKind
    package let isRetired: Bool

    package init(app: AppID, provider: ProviderKind, isRetired: Bool) {
        self.app = app
        self.provider = provider
        self.isRetired = isRetired
    }
}

/// One device of an installation, without the parts that are costly to read.
package struct InstallationMember: Sendable {
    package let id: DeviceID
    package let user: Name?
    package let kind: TokenKind
    package let registeredAt: Timestamp?

    package init(id: DeviceID, user: Name?, kind: TokenKind, registeredAt: Timestamp?) {
        self.id = id
        self.user = user
        self.kind = kind
        self.registeredAt = registeredAt
    }
}

/// The token and the user that a device has, or had, under one binding. Erasure leaves both nil.
package struct BindingRecord: Sendable {
    package let binding: Binding
    package let token: DeviceToken?
    package let user: Name?
    /// Nil for a device's present binding.
    package let endedAt: Timestamp?

    package init(binding: Binding, token: DeviceToken?, user: Name?, endedAt: Timestamp?) {
        self.binding = binding
        self.token = token
        self.user = user
        self.endedAt = endedAt
    }
}

package struct Subscription: Sendable {
    package let topic: Name
    package let device: DeviceID
}

/// What one step changes of an app's devices. The storage applies it in the order of these fields.
package struct DeviceChanges: Sendable {
    package let app: AppID
    package var deleted: [DeviceID] = []
    /// Those whose token, user or installation is new.
    package var rekeyed: [StoredDevice] = []
    package var updated: [StoredDevice] = []
    /// Those that have only registered again.
    package var renewed: [(id: DeviceID, at: Timestamp)] = []
    package var created: [StoredDevice] = []
    package var endedBindings: [BindingRecord] = []
    package var unsubscribed: [Subscription] = []
    package var subscribed: [Subscription] = []
}
