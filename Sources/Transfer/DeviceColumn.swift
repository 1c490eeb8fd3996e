import Model

/// What a column or a field says, under every name that the known sources give it.
package enum DeviceColumn: ImportColumn {
    case token, provider, kind, environment, user, topics, tags, appVersion, activity, publicKey, settings
    /// The second of each pair is for rows that lack the first.
    case locale, language, zoneName, timeZone
    case status, reason, time, optedOut, offPurposes
    /// Three ways to say that a device gets nothing, and OneSignal's fourth.
    case isActive, isEnabled, isInvalid, notificationTypes
    case platform, endpointARN, model
    /// The keys of a Web Push subscription.
    case p256dh, auth

    /// The first is Martlet's own. Where a source has several, the earlier wins, and the others are ignored.
    private var names: [String] {
        switch self {
        case .token: ["token", "devicetoken", "pushtoken", "apnstoken", "identifier", "registrationid", "endpoint"]
        case .provider: ["provider"]
        case .kind: ["kind"]
        case .environment: ["environment"]
        case .user: ["user", "externaluserid", "externalid", "userid", "customuserdata", "puser"]
        case .topics: ["topics", "channels"]
        case .tags: ["tags"]
        case .locale: ["locale", "localeidentifier"]
        case .language: ["language", "lang"]
        case .zoneName: ["timezoneid"]
        case .timeZone: ["timezone", "tz"]
        case .appVersion: ["appversion", "gameversion"]
        case .activity: ["activity"]
        case .publicKey: ["publickey"]
        case .settings: ["settings"]
        case .status: ["status"]
        case .reason: ["reason"]
        case .optedOut: ["optedout", "isoptedout", "optout", "unsubscribed", "isunsubscribed"]
        case .offPurposes: ["offpurposes"]
        case .time: ["registeredat", "lastactive", "updatedat", "datecreated"]
        case .isActive: ["active", "isactive"]
        case .isEnabled: ["enabled", "isenabled", "pushenabled", "subscribed", "issubscribed"]
        case .isInvalid: ["invalididentifier", "invalid", "isinvalid", "disabled", "isdisabled"]
        case .notificationTypes: ["notificationtypes"]
        case .platform: ["devicetype", "platform"]
        case .model: ["djangomodel"]
        case .endpointARN: ["endpointarn"]
        case .p256dh: ["p256dh", "webp256", "keysp256dh", "p256dhkey"]
        case .auth: ["auth", "webauth", "keysauth", "authkey"]
        }
    }

    package static let key: DeviceColumn = .token
    package static let keyComplaint: String =
        "has no header with a column of tokens. Name it token; device_token, identifier and registration_id do too."
    package static let byName: [String: (column: DeviceColumn, rank: Int)] = index(names: \.names)

    package static func isBareKey(_ line: String) -> Bool { (try? DeviceToken(anyProvider: line)) != nil }
    package static func item(of record: ImportRecord<DeviceColumn>) throws -> ImportedDevice { try record.device() }

    package var marksOptOuts: Bool {
        [.status, .isActive, .isEnabled, .isInvalid, .notificationTypes, .optedOut].contains(self)
    }
    package var holdsUsers: Bool { self == .user }
}
