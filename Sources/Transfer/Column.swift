import Basics

/// What a column or a field says, under every name that the known sources give it.
enum Column: CaseIterable {
    case token, provider, kind, environment, user, topics, tags, locale, timeZone, appVersion, activity, publicKey,
        settings
    case status, reason, time
    /// Two ways to say opted out, and OneSignal's third.
    case isActive, isInvalid, notificationTypes
    case platform, endpoint

    /// The first is Martlet's own. Where a source has several, the earlier wins: OneSignal's `timezone` is an offset.
    private var names: [String] {
        switch self {
        case .token: ["token", "devicetoken", "pushtoken", "apnstoken", "identifier", "registrationid"]
        case .provider: ["provider"]
        case .kind: ["kind"]
        case .environment: ["environment"]
        case .user: ["user", "externaluserid", "externalid", "userid", "customuserdata"]
        case .topics: ["topics", "channels"]
        case .tags: ["tags"]
        case .locale: ["locale", "localeidentifier", "language"]
        case .timeZone: ["timezoneid", "timezone"]
        case .appVersion: ["appversion", "gameversion"]
        case .activity: ["activity"]
        case .publicKey: ["publickey"]
        case .settings: ["settings"]
        case .status: ["status"]
        case .reason: ["reason"]
        case .time: ["registeredat", "lastactive", "updatedat", "datecreated"]
        case .isActive: ["active", "enabled"]
        case .isInvalid: ["invalididentifier"]
        case .notificationTypes: ["notificationtypes"]
        case .platform: ["devicetype", "platform"]
        case .endpoint: ["endpointarn"]
        }
    }

    private static let byName: [String: (column: Column, rank: Int)] = Dictionary(
        allCases.flatMap { column in column.names.enumerated().map { ($1, (column, $0)) } }
    ) { first, _ in first }

    var marksOptOuts: Bool { [.status, .isActive, .isInvalid, .notificationTypes].contains(self) }

    /// Case, spaces and punctuation do not count.
    static func named(_ name: some Sequence<UInt8>) -> (column: Column, rank: Int)? {
        byName[String(utf8: name.filter(\.isAlphanumeric).map(\.lowercased))]
    }

    /// Where each column is among `names`.
    static func places(among names: [[UInt8]]) -> [(column: Column, index: Int)] {
        let found = names.enumerated().compactMap { index, name in
            named(name).map { ($0.column, (index: index, rank: $0.rank)) }
        }
        return Dictionary(found) { $1.rank < $0.rank ? $1 : $0 }.map { ($0, $1.index) }.sorted { $0.index < $1.index }
    }
}
