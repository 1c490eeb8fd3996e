import Basics
import Model

/// One recipient in an audience: a push to make, or a skip to log.
struct Target {
    enum Outcome: Equatable {
        case send(due: Timestamp)
        case skip(Reason)
        /// The user who had the device or the token when the request was accepted has left it.
        case userChanged

        var isPush: Bool { if case .send = self { true } else { false } }
    }

    let outcome: Outcome
    var device: Recipient?
    /// Without a device, one of these three says who was named.
    var token: DeviceToken?
    var user: Name?
    var missingDevice: DeviceID?
    /// Nil when the target names neither a device nor a token.
    var provider: ProviderKind?
    /// Where to try first, if anything is known.
    var environment: Environment?
    /// Whether the device was reached only through the audience's topics.
    var isByTopic: Bool = false

    init(_ outcome: Outcome, device: Recipient? = nil) {
        self.outcome = outcome
        self.device = device
        provider = device?.provider
        environment = device?.environment
    }

    /// Nil for a device whose user has changed, since its new user may be of the audience too.
    var deviceID: DeviceID? { outcome == .userChanged ? nil : device?.binding.device ?? missingDevice }
}

/// The best result so far among a named user's devices. If none is reached, it decides the reason that is logged.
enum UserOutcome: Int, Comparable {
    case noDevice, filtered, reached

    static func < (left: UserOutcome, right: UserOutcome) -> Bool { left.rawValue < right.rawValue }
}

/// Which devices a message goes to, and when.
struct AudienceRules {
    private enum Eligibility {
        /// The device belongs to the audience, so its outcome is always logged.
        case member(Target.Outcome)
        /// The device is outside the audience, so its skip is logged only if the request named it.
        case outsider(Reason)
    }

    /// When an earlier request was accepted. Rules without a `Past` treat the request as accepted now.
    struct Past {
        let stamp: Stamp
        let pseudonyms: Pseudonyms
        /// Whether a user may well have left and come back since.
        let wasDelayed: Bool
    }

    /// Nil when the stored request cannot be read. Its audience is then found all the same, to be logged as failed.
    let message: Message?
    /// The earliest and the latest time at which the message's pushes can fall due.
    var span: (first: Timestamp, last: Timestamp)
    /// The time against which deadlines and missed local times are judged.
    let now: Timestamp
    /// The zone for a `local_time` when the recipient has none. Nil means UTC.
    var appZone: TimeZone?
    var past: Past?
    /// The users being judged who are on a list under `where.not`.
    var excludedUsers: Set<Name> = []

    init(message: Message?, acceptedAt: Timestamp, now: Timestamp, appZone: TimeZone? = nil) {
        self.message = message
        self.appZone = appZone
        span = (message?.timing ?? .now).span(accepted: acceptedAt)
        self.now = now
    }

    /// When the sender meant a push to leave.
    func meantTime(for device: Recipient?) -> Timestamp {
        max(span.first, message?.timing.localMoment(for: device?.addressee, appZone: appZone) ?? span.first)
    }

    func scope(in app: AppID) -> DeviceScope {
        var scope = DeviceScope(app: app)
        scope.kind = message?.tokenKind ?? .app
        if let message { scope.widen(for: message) }
        return scope
    }

    /// The scope for looking up the tokens, devices and users that an audience names.
    func scope(for audience: Audience, in app: AppID) -> DeviceScope {
        var scope: DeviceScope = scope(in: app)
        if past?.wasDelayed == true, !audience.tokens.isEmpty || !audience.devices.isEmpty { scope.isWhole = true }
        return scope
    }

    /// The time after which no unread recipient could get the push in time. Nil for a paced message with no fixed expiry, since each push's
    /// lifetime starts at its turn.
    var deadline: Timestamp? {
        guard let message else { return now }
        if case .until(let time) = message.lifetime { return time }
        return message.rate == nil
            ? message.lifetime.deadline(from: span.last) : nil
    }

    var isPastDeadline: Bool { deadline.map { $0 <= now } ?? false }

    /// The target for a named token, which is tried whatever its device's kind and status. `audience` supplies the provider and the
    /// environment if the device does not. `former` is what is kept of a token that has been unregistered.
    ///
    /// A replaced token is not followed to its successor. A stranger could register a token that only the backend knew, and then replace
    /// it with her own.
    func target(token: DeviceToken, device: Recipient?, former: Custody? = nil, in audience: Audience) -> Target {
        if device.map(hasChangedUser) ?? (former?.tenures.start ?? .min > past?.stamp ?? .max) {
            var target = Target(.userChanged)
            target.token = token
            return target
        }
        let provider: ProviderKind = device?.provider ?? audience.provider
        let outcome: Target.Outcome =
            former?.hasOptedOut == true
            ? .skip(.optedOut) : named(eligibility(of: device, on: provider, isNamedByToken: true))
        var target = Target(outcome, device: device)
        target.token = device == nil ? token : nil
        target.provider = provider
        target.environment = device?.environment ?? audience.environment
        return target
    }

    func target(id: DeviceID, device: Recipient?) -> Target {
        if let device, !hasChangedUser(device) {
            return Target(named(eligibility(of: device, on: device.provider)), device: device)
        }
        // The target gets no binding, so that the log does not attribute it to the new user.
        var target = Target(device == nil ? .skip(.noActiveDevice) : .userChanged)
        target.missingDevice = id
        return target
    }

    /// Adds those of a user's or a group's devices that belong to the audience.
    @discardableResult
    func add(_ devices: some Sequence<Recipient>, to targets: inout [Target], isByTopic: Bool = false) -> UserOutcome {
        var best: UserOutcome = .noDevice
        for device in devices {
            switch eligibility(of: device, on: device.provider) {
            case .member(let outcome):
                var target = Target(outcome, device: device)
                target.isByTopic = isByTopic
                targets.append(target)
                best = .reached
            case .outsider(let reason):
                best = max(best, reason == .filtered ? .filtered : .noDevice)
            }
        }
        return best
    }

    /// The skip to log for a named user. Nil when one of her devices is in the audience.
    func skip(of user: Name, after outcome: UserOutcome) -> Target? {
        guard outcome != .reached else { return nil }
        var target = Target(.skip(outcome == .filtered || excludedUsers.contains(user) ? .filtered : .noActiveDevice))
        target.user = user
        return target
    }

    private func hasChangedUser(_ device: Recipient) -> Bool {
        past.map { !device.isStillMeant(by: $0.stamp, $0.pseudonyms) } ?? false
    }

    private func named(_ eligibility: Eligibility) -> Target.Outcome {
        switch eligibility {
        case .member(let outcome): outcome
        case .outsider(let reason): .skip(reason)
        }
    }

    private func eligibility(of device: Recipient?, on provider: ProviderKind, isNamedByToken: Bool = false)
        -> Eligibility
    {
        if !excludedUsers.isEmpty, device?.addressee?.device.user.map(excludedUsers.contains) == true {
            return .outsider(.filtered)
        }
        guard isNamedByToken || device?.isActive == true && device?.kind == message?.tokenKind ?? .app else {
            return .outsider(.noActiveDevice)
        }
        guard let message else { return .member(.send(due: now)) }
        guard message.suits(provider), message.withdrawal == nil || device?.format != .standard else {
            return .outsider(.noActiveDevice)
        }
        if provider == .webpush, let device, !message.showsInBrowser,
            message.mustShow(at: device.token, keys: device.subscriptionKeys)
        {
            return .outsider(.noActiveDevice)
        }
        if let addressee = device?.addressee {
            if !isNamedByToken, let wanted = message.updatedActivity, addressee.device.activity != wanted {
                return .outsider(.noActiveDevice)
            }
            if message.filter?.admits(addressee, asOf: span.first) == false {
                return .outsider(.filtered)
            }
        }
        if message.lacksKey(of: device, on: provider) { return .member(.skip(.noPublicKey)) }
        guard message.timing.isLocal, let due = message.timing.localMoment(for: device?.addressee, appZone: appZone)
        else {
            return .member(.send(due: span.first))
        }
        return .member(now - due > Timing.grace ? .skip(.localTimePassed) : .send(due: max(due, span.first)))
    }
}

extension [Target] {
    /// The targets with only the first occurrence of each device.
    var withoutRepeats: [Target] {
        guard count > 1 else { return self }
        var seen: Set<DeviceID> = []
        return filter { $0.deviceID.map { seen.insert($0).inserted } ?? true }
    }
}
