/// What each of Apple's reasons means, and what to do about it.
enum APNsHints {
    static func hint(reason: String, status: Int?) -> String {
        if let hint = byReason[reason] { return hint }
        switch status ?? 0 {
        case 410:
            return "Apple says that this token is no longer valid. The device is retired until the app registers again."
        case 429, 500...: return "Apple could not take the push just then. Martlet tries again until it expires."
        default:
            return
                """
                Apple refused the push for a reason that Martlet does not know. Look it up in Apple's APNs \
                documentation.
                """
        }
    }

    private static let altered: String =
        """
        Martlet does not send such requests, so check that the apns url is right and that nothing on the way rewrites \
        them.
        """
    private static let appleFault: String =
        "The fault is on Apple's side. Martlet tries again soon, then at the pace of retry.server_error."
    private static let wrongEnvironmentKey: String = "The key is for Apple's other environment."
    private static let broadcastOff: String =
        """
        Broadcasts are off for this app. Turn on the Broadcast Capability for its identifier in Apple's developer \
        portal.
        """

    private static let byReason: [String: String] = [
        "BadDeviceToken":
            """
        Apple does not know this token. Builds run from Xcode get sandbox tokens, TestFlight and App Store builds \
        production ones: check that the token's environment is in use and healthy, and that the app sends the \
        token whole.
        """,
        "DeviceTokenNotForTopic":
            """
        The token belongs to another app or push type. Check bundle_id, and that VoIP, Live Activity and other \
        special tokens are registered with their kind.
        """,
        "Unregistered":
            """
        The app was removed from the device, or its token was replaced. The device is retired, unless it has \
        registered since; registering brings it back.
        """,
        "ExpiredToken": "The device token has expired. The device is retired until the app registers again.",
        "BadTopic": "Apple does not accept this topic. Check bundle_id, and apns.topic if the request sets it.",
        "TopicDisallowed":
            """
        The credential may not send to this topic. Check that the bundle id belongs to the key's team and has the \
        Push Notifications capability.
        """,
        "MissingTopic": "The request reached Apple without a topic. " + altered,
        "MissingDeviceToken": "The request reached Apple without a device token. " + altered,
        "DuplicateHeaders": "The request reached Apple with a header repeated. " + altered,
        "PayloadEmpty": "The request reached Apple without a payload. " + altered,
        "BadMessageId": "Apple could not read the apns-id header. " + altered,
        "BadPath": "The server does not know the path. " + altered,
        "MethodNotAllowed": "The request did not arrive as a POST. " + altered,
        "BadCollapseId": "Apple refused the collapse_id. Keep it to 64 bytes of plain text.",
        "BadExpirationDate": "Apple refused the expiry. Check ttl or expires_at, and this machine's clock.",
        "BadPriority": "Apple does not allow this priority for this push type. Leave priority out.",
        "InvalidPushType":
            "Apple does not allow this push type here. Check push_type, and that the credential covers it.",
        "PayloadTooLarge":
            "The payload is over Apple's limit of 4096 bytes (5120 for VoIP). Shorten the text or the data.",
        "Forbidden":
            "Apple does not allow this push. Check that the developer account and the app are in good standing.",
        "ExpiredProviderToken":
            """
        Apple takes the provider token to be over an hour old. If new ones are refused too, this machine's clock \
        is wrong: check NTP.
        """,
        "InvalidProviderToken":
            """
        Apple refuses the signing key. Check that it has not been revoked, that key_id is the one in the file's \
        name, and that team_id and key_id are not swapped.
        """,
        "MissingProviderToken": "The request reached Apple with neither a provider token nor a certificate. " + altered,
        "UnrelatedKeyIdInToken": "The connection was tied to another key. Martlet tries again on a new one.",
        "BadEnvironmentKeyIdInToken": wrongEnvironmentKey,
        "BadEnvironmentKeyInToken": wrongEnvironmentKey,
        "BadCertificate": "Apple refuses the client certificate. It may have expired or been revoked; make a new one.",
        "BadCertificateEnvironment": "The certificate is for Apple's other environment.",
        "TooManyRequests":
            """
        Too many pushes went to this one device in a row. Martlet tries again after a wait; send it fewer, or use \
        collapse_id.
        """,
        "TooManyProviderTokenUpdates":
            "Apple saw the provider token change too soon. Martlet tries again on a new connection.",
        "IdleTimeout": "Apple found the connection idle for too long. Martlet tries again on a new one.",
        "Shutdown": "Apple's server is shutting down. Martlet tries again on a new connection.",
        "InternalServerError": appleFault,
        "ServiceUnavailable": appleFault,
        "FeatureNotEnabled": broadcastOff,
        "BroadcastFeatureNotEnabled": broadcastOff,
        "ChannelNotRegistered":
            "Apple has no such channel in this environment. Create a new one and give the app its id.",
        "BadChannelId": "The channel id is not one that Apple gave out. Create a new channel.",
        "MissingChannelId": "The broadcast reached Apple without a channel id. " + altered,
        "MissingPushType": "The broadcast reached Apple without a push type. " + altered,
        "BadRequestParams": "Apple refused a key of the channel request. " + altered,
        "BadRequestPayload": "Apple could not read the channel request. " + altered,
        "CannotCreateChannelConfig": "The app has Apple's limit of 10,000 channels. Delete those no longer in use.",
        "TopicMismatch": "The credential does not cover this bundle id. Check bundle_id and the key's topics.",
    ]
}
