import Basics
import Cryptography
import JSON

/// What a caller says about a device. A field left out keeps its value.
package struct Registration: Sendable {
    package enum Field: String, Vocabulary {
        case token, provider, kind, environment, user, installation, topics, tags, locale, activity, settings
        case subscription
        case previousToken = "previous_token"
        case publicKey = "public_key"
        case userToken = "user_token"
        case timeZone = "time_zone"
        case appVersion = "app_version"
        case optedOut = "opted_out"
    }

    /// Whoever holds an installation secret can add tokens to it, so they are bounded.
    package static let installationLimit: Int = 1000

    package var token: DeviceToken
    package var source: Interests.Source = .backend
    package var provider: ProviderKind = .apns
    package var kind: TokenKind?
    package var environment: Environment?
    /// From a client, only what its `user_token` proves.
    package var user: Name?
    package var installation: Installation?
    package var topics: [Name]?
    package var tags: [Name: String?]?
    package var locale: Name?
    package var timeZone: Name?
    package var appVersion: Name?
    package var activity: Name?
    package var publicKey: PublicKey?
    package var subscriptionKeys: SubscriptionKeys?
    package var permissions: Permissions?
    package var hasOptedOut: Bool?
    /// The device that has this token takes the new one.
    package var previousToken: DeviceToken?

    package init(token: DeviceToken) { self.token = token }

    /// `userToken` gives the user that a `user_token` proves.
    package init(reading json: JSON, userToken: (JSON) throws -> Name)
        throws
    {
        self.init(token: DeviceToken(stored: ""))
        var (written, previous): (JSON?, JSON?)
        var provenUser: Name?
        var subscription: WebSubscription?
        try json.readFields { (field: Field, value: JSON) in
            switch field {
            case .locale where value == "", .timeZone where value == "", .appVersion where value == "": break
            case .token: written = value
            case .provider: provider = try value.readWord()
            case .kind: kind = try value.readWord()
            case .environment: environment = try Environment(reading: value)
            case .user: user = try Name(readingUser: value)
            case .userToken: provenUser = try userToken(value)
            case .installation: installation = try Installation(reading: value)
            case .topics: topics = try Interests.readTopics(value)
            case .tags: tags = try Interests.readTags(value)
            case .locale: locale = try Name(reading: value)
            case .timeZone: timeZone = try Name(reading: value)
            case .appVersion: appVersion = try Name(reading: value)
            case .activity: activity = try Name(reading: value)
            case .publicKey: publicKey = try PublicKey(reading: value)
            case .settings: permissions = try Permissions().merged(with: value)
            case .optedOut: hasOptedOut = try value.readBool()
            case .previousToken: previous = value
            case .subscription: subscription = try WebSubscription(reading: value)
            }
        }
        if let subscription {
            guard written == nil else { throw InputProblem("cannot go with subscription.", at: "token") }
            guard provider == .webpush || json["provider"]?.isNull != false else {
                throw InputProblem("must be webpush for a subscription.", at: "provider")
            }
            provider = .webpush
            token = subscription.endpoint
            subscriptionKeys = subscription.keys
        } else if let written {
            token = try JSON.inside("token") { try DeviceToken(reading: written, for: provider) }
        } else {
            throw InputProblem("is required.", at: provider == .webpush ? "subscription" : "token")
        }
        previousToken = try JSON.inside("previous_token") {
            try previous.map { try DeviceToken(reading: $0, for: provider) }
        }
        if let provenUser {
            guard user ?? provenUser == provenUser else {
                throw InputProblem("is not the user of user_token.", at: "user")
            }
            user = provenUser
        }
    }

    /// Which device this is about: the one with the previous token, if this caller may reach it, else `holder`, which
    /// has the token. Where both exist, `holder` is to be deleted.
    package func subject(previous: Device?, holder: Device?) throws -> Device? {
        // A token is no secret, so it alone must not let a stranger take a user's device.
        if source == .client, let holder, holder.user != nil, holder.installation != installation, user == nil {
            throw TokenInUse()
        }
        return source == .backend || previous?.installation == installation ? previous ?? holder : holder
    }

    /// The device as it should now be. `siblings` are the users of the other devices of an installation that it joins.
    package func applied(to current: Device, siblings: [Name?], now: Timestamp) throws -> Device {
        guard siblings.count < Self.installationLimit else {
            throw InputProblem("already has \(Self.installationLimit) tokens; unregister old ones.", at: "installation")
        }
        var device = current
        device.setUser(user ?? siblings.first.flatMap(\.self) ?? current.user)
        device.subscriptionKeys = subscriptionKeys ?? (token == current.token ? current.subscriptionKeys : nil)
        device.token = token
        device.provider = provider
        device.kind = kind ?? device.kind
        device.environment = environment ?? device.environment
        device.installation = installation ?? device.installation
        device.locale = locale ?? device.locale
        device.timeZone = timeZone ?? device.timeZone
        device.appVersion = appVersion ?? device.appVersion
        device.activity = activity ?? (device.kind == .liveActivity ? device.activity : nil)
        // The private key went with the installation that made it.
        let isReinstalled = current.installation != nil && device.installation != current.installation
        device.publicKey = publicKey ?? (isReinstalled ? nil : device.publicKey)
        device.permissions = permissions ?? device.permissions
        device.hasOptedOut = hasOptedOut ?? device.hasOptedOut
        if let topics { device.interests.replaceTopics(with: topics, from: source) }
        if let tags { device.interests.replaceTags(with: tags, from: source) }
        try device.check()
        device.registeredAt = now
        device.retirement = nil
        return device
    }
}

/// A client sent a token that has a user and belongs to another installation.
package struct TokenInUse: Error {}

extension Environment {
    /// Xcode's entitlement calls the sandbox "development".
    package init(reading json: JSON) throws { self = json.string == "development" ? .sandbox : try json.readWord() }
}
