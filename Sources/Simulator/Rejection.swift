/// One of Apple's or Google's refusals.
package struct Rejection: Error, Equatable, Sendable {
    package let status: Int
    package let reason: String

    /// With the status that the provider gives this reason; 400 for one that neither lists.
    package init(_ reason: String, status: Int? = nil) {
        self.reason = reason
        self.status = status ?? Self.statuses.first { $0.value.contains(reason) }?.key ?? 400
    }

    static var knownReasons: [String] { statuses.values.flatMap(\.self).sorted() }

    private static let statuses: [Int: Set<String>] = [
        400: [
            "BadDeviceToken", "DeviceTokenNotForTopic", "BadCollapseId", "BadExpirationDate", "BadMessageId",
            "BadPriority",
            "InvalidPushType", "DuplicateHeaders", "MissingDeviceToken", "MissingTopic", "PayloadEmpty", "BadTopic",
            "TopicDisallowed", "IdleTimeout", "FeatureNotEnabled", "BroadcastFeatureNotEnabled", "ChannelNotRegistered",
            "BadChannelId", "MissingChannelId", "MissingPushType", "BadRequestParams", "BadRequestPayload",
            "CannotCreateChannelConfig", "INVALID_ARGUMENT", "UNSPECIFIED_ERROR",
        ],
        401: ["UNAUTHENTICATED", "THIRD_PARTY_AUTH_ERROR"],
        403: [
            "ExpiredProviderToken", "InvalidProviderToken", "MissingProviderToken", "UnrelatedKeyIdInToken",
            "Forbidden",
            "BadEnvironmentKeyIdInToken", "BadEnvironmentKeyInToken", "BadCertificate", "BadCertificateEnvironment",
            "TopicMismatch", "SENDER_ID_MISMATCH", "PERMISSION_DENIED",
        ],
        404: ["BadPath", "UNREGISTERED", "NOT_FOUND"],
        405: ["MethodNotAllowed"],
        410: ["Unregistered", "ExpiredToken"],
        413: ["PayloadTooLarge"],
        429: ["TooManyRequests", "TooManyProviderTokenUpdates", "QUOTA_EXCEEDED"],
        500: ["InternalServerError", "INTERNAL"],
        503: ["ServiceUnavailable", "Shutdown", "UNAVAILABLE"],
    ]
}
