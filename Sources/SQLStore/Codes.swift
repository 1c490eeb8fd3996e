import Model

/// A word that is stored as its place in `storedOrder`. That order is part of the file format: only ever add to it.
protocol Coded: Equatable {
    static var storedOrder: [Self] { get }
}

extension Coded {
    var code: Int { Self.storedOrder.firstIndex(of: self) ?? -1 }

    init(code: Int) throws(DatabaseError) {
        guard Self.storedOrder.indices.contains(code) else { throw .damaged("an unknown \(Self.self)") }
        self = Self.storedOrder[code]
    }
}

extension ProviderKind: Coded { static let storedOrder: [Self] = [.apns, .fcm] }
extension Environment: Coded { static let storedOrder: [Self] = [.production, .sandbox] }
extension Lane.Kind: Coded { static let storedOrder: [Self] = [.small, .bulk, .smallSecondTry, .bulkSecondTry] }
extension Notification.Status: Coded { static let storedOrder: [Self] = [.sending, .done, .cancelled, .scheduled] }
extension Delivery.Status: Coded {
    static let storedOrder: [Self] = [.accepted, .failed, .expired, .cancelled, .skipped, .queued]
}

extension TokenKind: Coded {
    static let storedOrder: [Self] = [
        .app, .voip, .pushtotalk, .location, .complication, .fileprovider, .widgets, .controls, .liveActivityStart,
        .liveActivity,
    ]
}

/// A lane as one number: the app's id, then four bits each for the provider, the environment and the kind.
struct LaneKey: Hashable {
    let code: Int
    let provider: ProviderKind
    let environment: Environment
    let kind: Lane.Kind

    init(app: Int, provider: ProviderKind, environment: Environment, kind: Lane.Kind) {
        code = app << 12 | provider.code << 8 | environment.code << 4 | kind.code
        self.provider = provider
        self.environment = environment
        self.kind = kind
    }

    init(code: Int) throws(DatabaseError) {
        self.init(
            app: code >> 12, provider: try ProviderKind(code: code >> 8 & 15),
            environment: try Environment(code: code >> 4 & 15), kind: try Lane.Kind(code: code & 15))
    }

    static func codes(ofApp app: Int) -> Range<Int> { app << 12..<(app + 1) << 12 }

    var app: Int { code >> 12 }

    func lane(of app: String) -> Lane { Lane(Route(app: app, provider: provider, environment: environment), kind) }

    static func == (left: LaneKey, right: LaneKey) -> Bool { left.code == right.code }
    func hash(into hasher: inout Hasher) { hasher.combine(code) }
}

extension Row {
    mutating func word<Word: Coded>() throws(DatabaseError) -> Word { try Word(code: int()) }

    mutating func optionalWord<Word: Coded>() throws(DatabaseError) -> Word? {
        guard let code = optionalInt() else { return nil }
        return try Word(code: code)
    }

    mutating func name() -> Name? { text().map(Name.init(stored:)) }
    mutating func token() -> DeviceToken? { text().map(DeviceToken.init(stored:)) }
    mutating func deviceID() -> DeviceID? { optionalInt().map(DeviceID.init(number:)) }
}

extension Permissions.Authorization: Coded {
    static let storedOrder: [Self] = [.notDetermined, .denied, .authorized, .provisional, .ephemeral]
}

/// Four bits for each field, in which zero says that it is not known.
extension Permissions {
    var code: Int {
        [alert, sound, badge].reduce(authorization.map { $0.code + 1 } ?? 0) { $0 << 4 | ($1.map { $0 ? 2 : 1 } ?? 0) }
    }

    init(code: Int) {
        func flag(at shift: Int) -> Bool? { code >> shift & 15 == 0 ? nil : code >> shift & 15 == 2 }
        self.init()
        authorization = code >> 12 == 0 ? nil : try? Authorization(code: code >> 12 - 1)
        (alert, sound, badge) = (flag(at: 8), flag(at: 4), flag(at: 0))
    }
}

extension Event.Kind: Coded {
    static let storedOrder: [Self] = [.deviceRetired, .deliveryFailed, .notificationDone, .appHealth]
}
