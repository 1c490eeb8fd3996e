/// One of a provider's refusals.
package struct Rejection: Error, Equatable, Sendable {
    /// What Google says of a field that it refuses.
    struct Violation: Equatable, Sendable {
        let field: String
        let description: String
    }

    package let status: Int
    package let reason: String
    private(set) var violation: Violation?

    /// With the status that the provider gives this reason; 400 for one that neither lists.
    package init(_ reason: String, status: Int? = nil) {
        self.reason = reason
        self.status = status ?? Self.statuses.first { $0.value.contains(reason) }?.key ?? 400
    }

    /// FCM's refusal of one field of a message.
    static func invalid(_ field: String, _ description: String) -> Rejection {
        var rejection: Rejection = Rejection("INVALID_ARGUMENT")
        rejection.violation = Violation(field: field, description: description)
        return rejection
    }

    static var knownReasons: [String] { statuses.values.flatMap(\.self).sorted() }

    private static let statuses: [Int: Set<String>] = [
        400: [
            "BadDeviceToken", "DeviceTokenNotForTopic", "BadCollapseId", "BadExpirationDate", "BadMessageId",
            "BadPriority",
            "InvalidPushType", "DuplicateHeaders", "MissingDeviceToken", "MissingTopic", "PayloadEmpty", "BadTopic",
            "TopicDisallowed", "IdleTimeout", "FeatureNotEnabled", "BroadcastFeatureNotEnabled", "ChannelNotRegistered",
            "BadChannelId", "MissingChannelId", "MissingPushType", "BadRequestParams", "BadRequestPayload",
            "CannotCreateChannelConfig", "INVALID_ARGUMENT", "UNSPECIFIED_ERROR", "BadTtl", "BadUrgency",
            "BadWebPushRequest", "BadWebPushTopic",
        ],
        401: ["UNAUTHENTICATED", "THIRD_PARTY_AUTH_ERROR"],
        403: [
            "ExpiredProviderToken", "InvalidProviderToken", "MissingProviderToken", "UnrelatedKeyIdInToken",
            "Forbidden",
            "BadEnvironmentKeyIdInToken", "BadEnvironmentKeyInToken", "BadCertificate", "BadCertificateEnvironment",
            "TopicMismatch", "SENDER_ID_MISMATCH", "PERMISSION_DENIED", "BadJwtToken", "BadAuthorizationHeader",
            "BadVapidPublicKey", "VapidPkHashMismatch",
        ],
        404: ["BadPath", "UNREGISTERED", "NOT_FOUND"],
        405: ["MethodNotAllowed"],
        410: ["Unregistered", "ExpiredToken", "Gone"],
        413: ["PayloadTooLarge"],
        429: ["TooManyRequests", "TooManyProviderTokenUpdates", "QUOTA_EXCEEDED"],
        500: ["InternalServerError", "INTERNAL"],
        503: ["ServiceUnavailable", "Shutdown", "UNAVAILABLE"],
    ]
}
