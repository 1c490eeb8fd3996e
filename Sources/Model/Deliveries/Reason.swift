import JSON

/// Martlet's own reasons, which stand in the log beside the providers'.
package enum Reason: String, CaseIterable, Sendable {
    case noActiveDevice = "NoActiveDevice"
    case filtered = "Filtered"
    case optedOut = "OptedOut"
    case quietHours = "QuietHours"
    case awaitingToken = "AwaitingToken"
    case capped = "Capped"
    case missingTag = "MissingTag"
    case noPublicKey = "NoPublicKey"
    case localTimePassed = "LocalTimePassed"
    case cancelled = "Cancelled"
    case superseded = "Superseded"
    case alreadyRead = "AlreadyRead"
    case userChanged = "UserChanged"
    case deviceDeleted = "DeviceDeleted"
    case expired = "Expired"
    case timeout = "Timeout"
    case connectionLost = "ConnectionLost"
    case providerNotConfigured = "ProviderNotConfigured"
    case unsendable = "Unsendable"
    case unreadable = "Unreadable"
    case messageTooLarge = "MessageTooLarge"
    case reservedDataKey = "ReservedDataKey"
    case invalidAndroidOption = "InvalidAndroidOption"
    case endpointNotAllowed = "EndpointNotAllowed"

    /// For what `Provider.render` threw.
    package init(unrenderable error: any Error) {
        self =
            switch (error as? InputProblem)?.code {
            case "payload_too_large": .messageTooLarge
            case "reserved_data_key": .reservedDataKey
            case "invalid_android_option": .invalidAndroidOption
            default: .unsendable
            }
    }

    package var hint: String {
        switch self {
        case .noActiveDevice:
            """
            No active device takes this type of push. Check that the app registered a token of that kind with this \
            user, and whether the device has been retired.
            """
        case .filtered:
            """
            The notification's where left out every device that could have taken it, or this device left the audience \
            while its push waited.
            """
        case .optedOut:
            "The device has opted out of all pushes, or this purpose is off for the person or among its off_purposes."
        case .quietHours:
            "It came within the person's quiet hours, or the purpose's. A push that is held leaves when they end."
        case .awaitingToken:
            "Its Live Activity is being started, and the app has not registered the activity's token. It leaves when that comes."
        case .capped: "The person has already had as many notifications of this purpose as one of its caps allows."
        case .missingTag:
            "A placeholder has no variable, and no tag of this person or device that suits it. Give it one, or a default."
        case .noPublicKey:
            """
            No key is registered for this token. A sealed notification needs its public_key, and a browser its whole \
            subscription.
            """
        case .endpointNotAllowed:
            """
            The subscription's host is not among webpush.hosts, or is there only by a wildcard and has no public \
            address. To call it, name it exactly in hosts.
            """
        case .localTimePassed: "In the device's zone, local_time was over an hour past."
        case .cancelled: "The notification was cancelled before this push left."
        case .superseded:
            """
            A later push with the same collapse_id left for this device first, or another one for the same Live Activity \
            took its place. This one would have replaced it.
            """
        case .alreadyRead: "The user read or deleted its item in her inbox before this push left."
        case .unreadable:
            "The stored request could not be read back. The process log says why. Send the notification again."
        case .userChanged:
            """
            While the push waited, the user signed out of this device, another signed in, or the token that the request \
            named was replaced. It was dropped so that nobody else would read it.
            """
        case .deviceDeleted: "The device was deleted while the push waited."
        case .expired:
            """
            Its time ran out before it could be sent. Look at the app's health for that time, or send with a longer \
            ttl.
            """
        case .timeout:
            "The provider did not answer in time. Martlet tries again until the push expires; it may arrive twice."
        case .connectionLost:
            """
            The connection broke before the provider answered. Martlet tries again until the push expires; it may \
            arrive twice.
            """
        case .providerNotConfigured: "The app has no settings for this device's provider. Add them and send again."
        case .messageTooLarge:
            "The message is over this provider's limit. Shorten the text or the data; dry_run=true gives both sizes."
        case .reservedDataKey:
            "This provider keeps one of the keys of data for itself. Rename it; dry_run=true says which."
        case .invalidAndroidOption:
            "FCM would refuse one of the options under android. Correct it; dry_run=true says which."
        case .unsendable:
            """
            The request no longer makes a valid push, as when the app's settings changed while it waited. Try it with \
            dry_run=true to see why.
            """
        }
    }
}
