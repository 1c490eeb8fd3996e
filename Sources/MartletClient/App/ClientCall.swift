import Foundation

/// One POST with the client key. Fields that are nil are left out.
struct ClientCall: Sendable {
    struct Body: Encodable {
        let installation: String
        var previousInstallation: String?
        var token: String?
        var previousToken: String?
        var kind: String?
        var activity: String?
        var userToken: String?
        var topics: [String]?
        var tags: [String: String]?
        var publicKey: Data?
        var environment: PushEnvironment?
        var settings: Permissions?
        var locale: String?
        var timeZone: String?
        var appVersion: String?
        var optedOut: Bool?
        var preferences: JSONValue?
        var quietHours: JSONValue?
        var badge: Int?
        var notificationID: String?
        var event: String?
    }

    let path: String
    let body: Body

    /// A token that a sign-out names may be another installation's, or unreadable. The installation is signed out all
    /// the same, and trying again would change nothing.
    func isDone(despite error: GatewayError) -> Bool {
        path == "devices/sign_out" && body.token != nil && [409, 422].contains(error.status)
    }
}

extension RegistrationState {
    func calls(for step: Step) -> [ClientCall] {
        guard let secret else { return [] }
        switch step {
        case .signOut:
            let bodies =
                secrets.map { ClientCall.Body(installation: $0) }
                + tokensToName.map { ClientCall.Body(installation: secrets[0], token: $0) }
            return bodies.map { ClientCall(path: "devices/sign_out", body: $0) }
        case .unregister(let token):
            return secrets.map { ClientCall(path: "devices/unregister", body: .init(installation: $0, token: token)) }
        case .register(let sent):
            let profile = sent.profile
            // Repeating `false` would lift an opt-out that a backend or an import has made since.
            let isRepeatedOptIn = profile.optedOut == false && confirmed[sent.kind]?.profile?.optedOut == false
            let body = ClientCall.Body(
                installation: secret, previousInstallation: move?.previousSecret, token: sent.token,
                previousToken: sent.previousToken, kind: sent.kind.word, activity: sent.kind.activity,
                userToken: sent.userToken, topics: profile.topics, tags: profile.tags, publicKey: profile.publicKey,
                environment: profile.environment, settings: profile.permissions, locale: profile.locale,
                timeZone: profile.timeZone, appVersion: profile.appVersion,
                optedOut: isRepeatedOptIn ? nil : profile.optedOut)
            return [ClientCall(path: "devices", body: body)]
        case .decline(let decline):
            let body = ClientCall.Body(installation: secret, preferences: .object([decline.purpose: false]))
            return [ClientCall(path: "preferences", body: body)]
        case .replaceSecret: return []
        }
    }
}
