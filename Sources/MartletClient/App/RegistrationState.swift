import Foundation

/// What the app wants the gateway to know, and what the gateway has confirmed. It is saved after every change, so
/// that a sign-out made offline still happens after a restart. Devices keep it across releases: add only optional fields.
struct RegistrationState: Codable, Equatable {
    /// The one call that comes next.
    enum Step: Equatable {
        case signOut
        case unregister(token: String)
        case register(TokenKind, token: String, previous: String?, profile: DeviceProfile, userToken: String?)
    }

    private struct Confirmation: Codable, Equatable {
        let token: String
        var profile: DeviceProfile?
        let at: Date
    }

    /// Registering brings back a device that was retired by mistake, so even an unchanged one is sent again.
    private static let refresh: TimeInterval = 24 * 3600

    var profile: DeviceProfile = DeviceProfile()
    var tokens: [TokenKind: String] = [:]
    private var confirmed: [TokenKind: Confirmation] = [:]
    private var mustSignOut: Bool = false
    private var userToken: String?
    private var confirmedUserToken: String?

    /// A new token for the same user is sent too, since the backend may have signed the device out meanwhile.
    mutating func signIn(_ token: String) {
        let isKnown = token == confirmedUserToken && tokens.allSatisfy { confirmed[$0]?.token == $1 }
        // Even if the new sign-in is refused, the last user must not go on getting pushes here.
        if let last = confirmedUserToken, UserToken.subject(of: token) != UserToken.subject(of: last) { signOut() }
        userToken = isKnown ? nil : token
    }

    mutating func signOut() {
        if confirmedUserToken != nil || userToken != nil { (profile.topics, profile.tags) = (nil, nil) }
        // A backend may have named a user that this app never heard of, so the call is always made.
        (mustSignOut, userToken, confirmedUserToken) = (true, nil, nil)
    }

    mutating func replaceControls(with current: [String]) {
        tokens = tokens.filter { !$0.key.isControl }
        for token in current {
            // A token that `register(_:kind:)` has sent stays under its kind, so that it keeps its device.
            let kind: TokenKind = confirmed[.controls]?.token == token ? .controls : .control(token)
            tokens[kind] = token
        }
    }

    /// iOS ends a Live Activity within twelve hours, often while the app is not there to hear of it.
    mutating func forgetEndedActivities(now: Date) {
        for (kind, last) in confirmed where kind.activity != nil && tokens[kind] == last.token {
            if now.timeIntervalSince(last.at) >= Self.refresh { tokens[kind] = nil }
        }
    }

    func nextStep(now: Date) -> Step? {
        if mustSignOut { return .signOut }
        let unwanted = confirmed.filter { tokens[$0.key] == nil }
        if let gone = unwanted.first(where: { !$0.key.isControl }) { return .unregister(token: gone.value.token) }
        for (kind, token) in tokens.sorted(by: { $0.key.word < $1.key.word }) {
            let (last, profile) = (confirmed[kind], profile.completed)
            let isFresh = last.map { abs(now.timeIntervalSince($0.at)) < Self.refresh } ?? false
            guard userToken != nil || last?.token != token || last?.profile != profile || !isFresh else { continue }
            return .register(
                kind, token: token, previous: last?.token == token ? nil : last?.token, profile: profile,
                userToken: userToken)
        }
        // Old controls go after new ones have come, because an installation loses its user with its last token.
        return unwanted.first.map { .unregister(token: $0.value.token) }
    }

    /// The app may have changed its mind while the call was under way.
    mutating func succeeded(_ step: Step, now: Date) {
        switch step {
        case .signOut:
            mustSignOut = false
            for kind in confirmed.keys { confirmed[kind]?.profile = nil }  // The gateway has cleared topics and tags.
        case .unregister(let token):
            confirmed = confirmed.filter { $0.value.token != token }
            if confirmed.isEmpty { confirmedUserToken = nil }
        case .register(let kind, let token, _, let profile, let sent):
            confirmed[kind] = Confirmation(token: token, profile: profile, at: now)
            if let sent, sent == userToken { (userToken, confirmedUserToken) = (nil, sent) }
        }
    }

    /// What was refused would otherwise keep every later change from getting through.
    mutating func refused(_ step: Step, with error: GatewayError) {
        guard case .register(let kind, _, _, let sent, let sentUserToken) = step else { return }
        let last = confirmed[kind]?.profile
        switch error.code {
        case "invalid_user_token" where sentUserToken == userToken: userToken = nil
        case "topic_not_allowed" where sent.topics == profile.topics?.sorted(): profile.topics = last?.topics
        case "tag_not_allowed" where sent.tags == profile.tags: profile.tags = last?.tags
        default: break
        }
    }
}
