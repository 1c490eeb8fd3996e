import Basics
import Cryptography
import JSON
import Model

/// A row as a device.
extension ImportRecord<DeviceColumn> {
    /// OneSignal's `notification_types` for a user who was unsubscribed in the app, in the dashboard or through the API.
    /// Its other negative values stand for a permission that was denied, or a token that is dead.
    private static var unsubscriptions: [Double] { [-2, -22, -31] }

    /// Nil for a row that is no push device: an e-mail address, a browser without its keys, or an app that never had a token.
    func device() throws -> ImportedDevice? {
        let platform = try read(.platform, Self.platform) ?? read(.endpointARN, Self.endpointPlatform)
        if platform == .other || platform != nil && values[.token] == nil { return nil }
        if platform == .browser, values[.p256dh] == nil || values[.auth] == nil { return nil }
        let named: ProviderKind? = try read(.provider) { try Self.word($0) } ?? platform?.provider
        let token = try read(.token) { json in
            if case .number = json { throw InputProblem("is a number, which has lost digits.") }
            let text = try json.readString()
            guard !Cell.looksConverted(text[...]) else { throw Self.converted }
            return try named.map { try DeviceToken(text, for: $0) } ?? DeviceToken(anyProvider: text)
        }
        guard let token else { throw InputProblem("is missing.", at: "token") }

        var fields = Registration(token: token)
        fields.provider = named ?? token.likelyProvider
        if fields.provider.needsKeys { fields.subscriptionKeys = try subscriptionKeys() }
        if case .apple(let environment, let kind) = platform { (fields.environment, fields.kind) = (environment, kind) }
        fields.environment =
            try read(.environment) { try Environment(reading: .string(Self.text($0))) } ?? fields.environment
        fields.kind = try read(.kind) { try Self.word($0) } ?? fields.kind
        (fields.user, fields.topics) = (try read(.user, Name.init(readingUser:)), try read(.topics, Self.topics))
        fields.tags = try read(.tags) { try Interests.readTags(Self.nested($0)) }
        (fields.locale, fields.activity) = (
            try read(.locale, Name.init(reading:)), try read(.activity, Name.init(reading:))
        )
        fields.appVersion = try read(.appVersion) { try Name($0.string ?? $0.text) }
        fields.timeZone = try read(.timeZone) { Int($0.string ?? $0.text) == nil ? try Name(reading: $0) : nil } ?? nil
        fields.publicKey = try read(.publicKey, PublicKey.init(reading:))
        fields.permissions = try read(.settings) { try Permissions().merged(with: Self.nested($0)) }
        // A file can set an opt-out, and never clears one.
        if try read(.optedOut, Self.flag) == true || notificationTypes().map(Self.unsubscriptions.contains) == true {
            fields.hasOptedOut = true
        }

        var device = ImportedDevice(fields: fields)
        (device.registeredAt, device.retiredBecause) = (values[.time].flatMap { Self.time($0.value) }, try retirement())
        _ = try device.applied(
            to: Device(id: DeviceID(number: 0), token: token, createdAt: .distantPast), now: .distantPast)
        return device
    }

    private func subscriptionKeys() throws -> SubscriptionKeys {
        guard let key = try read(.p256dh, PublicKey.init(reading:)),
            let auth = try read(.auth, SubscriptionKeys.readAuth)
        else { throw InputProblem("is a browser's, and needs its keys too, as p256dh and auth.") }
        return SubscriptionKeys(publicKey: key, auth: auth)
    }

    private func retirement() throws -> String? {
        if try notificationTypes() ?? 0 < 0 || read(.isActive, Self.flag) == false
            || read(.isInvalid, Self.flag) == true
        {
            return ImportedDevice.optedOut
        }
        guard try read(.status, { try Self.word($0) as Device.Status }) == .retired else { return nil }
        return try read(.reason, Name.init(reading:))?.text ?? ImportedDevice.optedOut
    }

    private func notificationTypes() throws -> Double? {
        try read(.notificationTypes) { json in
            guard let types = Double(json.string ?? json.text) else { throw InputProblem("must be a number.") }
            return types
        }
    }
}

/// The readers of single values.
extension ImportRecord<DeviceColumn> {
    private enum Platform: Equatable {
        case apple(Environment?, TokenKind?)
        case android, browser, other

        var provider: ProviderKind { self == .android ? .fcm : self == .browser ? .webpush : .apns }
    }

    private static func text(_ json: JSON) -> String { (json.string ?? json.text).lowercased() }

    private static func word<Word: Vocabulary>(_ json: JSON) throws -> Word { try JSON.string(text(json)).readWord() }

    /// OneSignal's numbers, or a name.
    private static func platform(_ json: JSON) throws -> Platform {
        switch text(json).replacing(".0", with: "") {
        case "0", "9", "ios", "ipados", "osx", "macos", "tvos", "watchos", "apns", "apple": return .apple(nil, nil)
        case "1", "android", "fcm", "gcm": return .android
        case "5", "7", "8", "17", "web", "webpush": return .browser
        case "email", "sms", "winrt", "winphone", "dotnet", "embedded": return .other
        case let number where Int(number) != nil: return .other
        default: throw InputProblem("is not a platform that Martlet knows. Use ios, android or web.")
        }
    }

    private static func endpointPlatform(_ json: JSON) throws -> Platform {
        let name = text(json).split(separator: "/").dropFirst().first ?? ""
        guard name.hasPrefix("apns") || name.hasPrefix("macos") else {
            return ["gcm", "fcm"].contains(name) ? .android : .other
        }
        return .apple(name.hasSuffix("sandbox") ? .sandbox : .production, name.contains("voip") ? .voip : nil)
    }

    private static func flag(_ json: JSON) throws -> Bool {
        switch text(json) {
        case "t", "true", "1", "1.0", "yes", "y": true
        case "f", "false", "0", "0.0", "no", "n": false
        default: throw InputProblem("must be true or false. Has a spreadsheet translated it?")
        }
    }

    /// A list, or names between commas. Parse's empty channel means everyone, which needs no topic here.
    private static func topics(_ json: JSON) throws -> [Name] {
        let typed = json.string.flatMap {
            $0.hasPrefix("[") ? nil : $0.split(whereSeparator: ",;|".contains).map { JSON.string($0.trimmed) }
        }
        let list = try typed.map(JSON.array) ?? nested(json)
        return try Interests.readTopics(list.elements.map { .array($0.filter { $0 != "" }) } ?? list)
    }

    /// Without an offset it is UTC. One that cannot be read is none, which only lets an old 410 retire the device.
    private static func time(_ json: JSON) -> Timestamp? {
        let text = json["iso"]?.string ?? json.string ?? json.text
        if let number = Int(text), (1_000_000_000..<10_000_000_000_000).contains(number) {
            return Timestamp(milliseconds: number < 100_000_000_000 ? number * 1000 : number)
        }
        return ["", "Z", ":00"].lazy.compactMap { Timestamp(rfc3339: text + $0) }.first
    }
}
