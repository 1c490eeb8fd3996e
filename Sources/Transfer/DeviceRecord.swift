import Basics
import Cryptography
import JSON
import Model

/// A row as a device.
extension ImportRecord<DeviceColumn> {
    /// OneSignal's `notification_types` for a user who was unsubscribed in the app, in the dashboard or through the API.
    /// Its other negative values stand for a permission that was denied, or a token that is dead.
    private static var unsubscriptions: [Double] { [-2, -22, -31] }

    func device() throws -> ImportedDevice {
        var fields: Registration = try address()
        try readProfile(into: &fields)
        // A file can set an opt-out, and never clears one.
        if try read(.optedOut, DumpedValue.flag) == true
            || notificationTypes().map(Self.unsubscriptions.contains) == true
        {
            fields.hasOptedOut = true
        }
        var device: ImportedDevice = ImportedDevice(fields: fields)
        device.retiredBecause = try retirement()
        if let time = values[.time]?.value {
            device.registeredAt = DumpedValue.time(time)
            if device.registeredAt == nil { notes.note(.time, about: DumpedValue.text(time)) }
        }
        device.offPurposes = try read(.offPurposes) { try Device.readPurposes(try DumpedValue.list($0)) } ?? []
        try device.check()
        return device
    }

    /// The token, and all that says where it leads.
    private func address() throws -> Registration {
        let platform: Platform? =
            try read(.platform, Platform.init(named:)) ?? read(.endpointARN, Platform.init(arn:))
            ?? read(.model, Platform.init(model:)) ?? nil
        if platform == .other { throw SkipCause.otherPlatform }
        if platform != nil, values[.token] == nil { throw SkipCause.noToken }
        if platform == .browser, values[.p256dh] == nil || values[.auth] == nil { throw SkipCause.noKeys }
        let named: ProviderKind? = try read(.provider) { try Self.word($0) } ?? platform?.provider
        let token: DeviceToken? = try read(.token) { json in
            if case .number = json { throw InputProblem("is a number, which has lost digits.") }
            let text: String = try json.readString()
            guard !Cell.looksConverted(text[...]) else { throw Self.converted }
            return try named.map { try DeviceToken(text, for: $0) } ?? DeviceToken(anyProvider: text)
        }
        guard let token else { throw InputProblem("is missing.", at: "token") }

        var fields: Registration = Registration(token: token)
        fields.provider = named ?? token.likelyProvider
        if fields.provider.needsKeys { fields.subscriptionKeys = try subscriptionKeys() }
        if case .apple(let environment, let kind) = platform {
            fields.environment = environment
            fields.kind = kind
        }
        fields.environment =
            try read(.environment) { try Environment(reading: .string(DumpedValue.text($0).lowercased())) }
            ?? fields.environment
        fields.kind = try read(.kind) { try Self.word($0) } ?? fields.kind
        return fields
    }

    private func readProfile(into fields: inout Registration) throws {
        fields.user = try read(.user, DumpedValue.user)
        fields.topics = try read(.topics) { try Interests.readTopics(try DumpedValue.list($0)) }
        fields.tags = try tags(in: .tags).map { tags in try JSON.inside("tags") { try Interests.readTags(tags) } }
        fields.locale = try locale(in: .locale) ?? locale(in: .language)
        fields.activity = try read(.activity, Name.init(reading:))
        fields.appVersion = try read(.appVersion) { try Name(DumpedValue.text($0)) }
        fields.publicKey = try read(.publicKey, PublicKey.init(reading:))
        fields.permissions = try read(.settings) { try Permissions().merged(with: DumpedValue.object($0)) }

        // A name is better than an offset, which knows nothing of daylight saving.
        let zones: [Name] = try [.zoneName, .timeZone].compactMap { try read($0, DumpedValue.zone) }
        let known: Name? = zones.first { TimeZone.named($0.text) != nil }
        fields.timeZone = known ?? zones.first
        if known == nil, let zone = zones.first { notes.note(.zone, about: zone.text) }
    }

    private func subscriptionKeys() throws -> SubscriptionKeys {
        guard let key = try read(.p256dh, PublicKey.init(reading:)),
            let auth = try read(.auth, SubscriptionKeys.readAuth)
        else { throw InputProblem("is a browser's, and needs its keys too, as p256dh and auth.") }
        return SubscriptionKeys(publicKey: key, auth: auth)
    }

    private func retirement() throws -> String? {
        if try notificationTypes() ?? 0 < 0 || read(.isActive, DumpedValue.flag) == false
            || read(.isEnabled, DumpedValue.flag) == false || read(.isInvalid, DumpedValue.flag) == true
        {
            return ImportedDevice.optedOut
        }
        guard try read(.status, { try Self.word($0) as Device.Status }) == .retired else { return nil }
        return try read(.reason, Name.init(reading:))?.text ?? ImportedDevice.optedOut
    }

    private func notificationTypes() throws -> Double? {
        try read(.notificationTypes) { json in
            guard let types = Double(DumpedValue.text(json)) else { throw InputProblem("must be a number.") }
            return types
        }
    }

    private static func word<Word: Vocabulary>(_ json: JSON) throws -> Word {
        try JSON.string(DumpedValue.text(json).lowercased()).readWord()
    }
}

/// What a source says of the kind of device.
private enum Platform: Equatable {
    case apple(Environment?, TokenKind?)
    case android, browser, other

    var provider: ProviderKind { self == .android ? .fcm : self == .browser ? .webpush : .apns }

    /// OneSignal's numbers, or a name.
    init(named json: JSON) throws {
        switch DumpedValue.text(json).lowercased().replacing(".0", with: "") {
        case "0", "9", "ios", "ipados", "osx", "macos", "tvos", "watchos", "apns", "apple": self = .apple(nil, nil)
        case "1", "android", "fcm", "gcm": self = .android
        case "5", "7", "8", "17", "web", "webpush": self = .browser
        case "email", "sms", "winrt", "winphone", "dotnet", "embedded": self = .other
        case let number where Int(number) != nil: self = .other
        default: throw InputProblem("is not a platform that Martlet knows. Use ios, android or web.")
        }
    }

    /// Of an SNS endpoint.
    init(arn json: JSON) {
        let name: Substring = DumpedValue.text(json).lowercased().split(separator: "/").dropFirst().first ?? ""
        if name.hasPrefix("apns") || name.hasPrefix("macos") {
            self = .apple(name.hasSuffix("sandbox") ? .sandbox : .production, name.contains("voip") ? .voip : nil)
        } else {
            self = ["gcm", "fcm"].contains(name) ? .android : .other
        }
    }

    /// Of a row of Django's `dumpdata`. Nil for any other model.
    init?(model json: JSON) {
        switch json.string {
        case "push_notifications.apnsdevice": self = .apple(nil, nil)
        case "push_notifications.gcmdevice": self = .android
        case "push_notifications.webpushdevice": self = .browser
        case "push_notifications.wnsdevice": self = .other
        default: return nil
        }
    }
}
