import Foundation

/// One gateway's `RegistrationState` in the app's storage. What one gateway has confirmed says nothing of another.
///
/// The secret is part of the state, so that one write saves a new secret together with the one that it replaces.
struct StateStore {
    /// The secret with which an app starts. Versions 1.0 and 1.1 never replaced it, and used it for every gateway.
    private static let firstSecret: String = "installation"

    private let storage: any SecretStorage
    private let name: String
    /// The app's newest confirmed secret. A gateway that is new to the app may be the last one at a new address, and
    /// a sign-out there needs this secret.
    private let newestSecret: String

    init(_ storage: any SecretStorage, for gateway: Gateway) {
        self.storage = storage
        name = "state \(gateway.url.absoluteString) \(gateway.app)"
        newestSecret = "installation \(gateway.app)"
    }

    /// The secrets that may hold the app's tokens. It writes nothing, so an extension cannot undo the app's change.
    func secrets() throws -> [String] {
        let saved = try read()
        return try saved?.secret == nil
            ? [inheritedSecret(isNew: saved == nil)].compactMap(\.self) : saved?.secrets ?? []
    }

    @discardableResult
    func edit(_ change: (inout RegistrationState) -> Void) throws -> RegistrationState {
        let saved: RegistrationState?
        do { saved = try read() } catch let damage as DecodingError {
            // It may have held a sign-out.
            var fresh = try completed(nil)
            fresh.signOut()
            try storage.set(try JSONEncoder().encode(fresh), for: name)
            throw damage
        }
        var state = try completed(saved)
        change(&state)
        guard state != saved else { return state }
        if let secret = state.secret, saved?.move != nil, saved?.hasConfirmedSecret == false, state.hasConfirmedSecret {
            try storage.set(Data(secret.utf8), for: newestSecret)
        }
        try storage.set(try JSONEncoder().encode(state), for: name)
        return state
    }

    private func read() throws -> RegistrationState? {
        try storage.data(for: name).map { try JSONDecoder().decode(RegistrationState.self, from: $0) }
    }

    /// Fills in what a new state lacks, or one that an earlier version saved.
    private func completed(_ saved: RegistrationState?) throws -> RegistrationState {
        var state = saved ?? RegistrationState()
        guard state.secret == nil else { return state }
        state.user = (state.userToken ?? state.confirmedUserToken).map(UserToken.subject)
        state.secret = try inheritedSecret(isNew: saved == nil)
        if state.secret == nil {
            let secret = Data.randomSecret()
            try storage.set(secret, for: Self.firstSecret)
            state.secret = secret.hex
        }
        return state
    }

    private func inheritedSecret(isNew: Bool) throws -> String? {
        if isNew, let newest = try storage.data(for: newestSecret) { return String(decoding: newest, as: UTF8.self) }
        return try storage.data(for: Self.firstSecret)?.hex
    }
}
