import EventLoop
import Foundation
import JSON
import Testing

@testable import MartletClient

/// An app on a phone whose network and process fail when a test says so. Its registrar never retries by itself.
@Loop
final class TestPhone {
    enum Fate { case answered, requestLost, answerLost, throttled }

    /// Like the keychain, it outlives the app.
    final class Storage: SecretStorage, OutlivingStorage {
        struct Killed: Error {}

        let items: MemoryStorage = MemoryStorage()
        let install: Locked<String> = Locked("first")
        /// How many more writes succeed before the app is killed.
        let writesLeft: Locked<Int> = Locked(.max)

        func installMark() -> String? { install.use { $0 } }
        func data(for name: String) -> Data? { items.data(for: name) }

        func set(_ data: Data, for name: String) throws {
            guard writesLeft.use({ $0 > 0 }) else { throw Killed() }
            writesLeft.use { $0 -= 1 }
            items.set(data, for: name)
        }
    }

    let storage: Storage = Storage()
    let gateway: TestGateway
    var client: Gateway
    var fate: (ClientCall) -> Fate = { _ in .answered }
    /// Every call that the app has tried.
    private(set) var calls: [ClientCall] = []
    let errors: Locked<[any Error]> = Locked([])
    private var running: Registrar?

    init(_ gateway: TestGateway) throws {
        self.gateway = gateway
        client = try gateway.library(key: TestGateway.clientKey)
    }

    /// Launches the app if it is not running.
    var app: Registrar {
        let registrar =
            running
            ?? Registrar(
                gateway: client, storage: storage, now: { Date() }, sleep: { _ in throw CancellationError() },
                onError: { [errors] error in errors.use { $0.append(error) } },
                post: { [unowned self] in try await carry($0) })
        running = registrar
        return registrar
    }

    /// All that someone who has watched the phone so far could know.
    var secrets: Set<String> { Set(calls.map(\.body.installation)) }

    /// Ends the app. Its next launch has a working network.
    func quit() {
        running = nil
        fate = { _ in .answered }
        storage.writesLeft.use { $0 = .max }
    }

    func goOffline() { fate = { _ in .requestLost } }

    @discardableResult
    func signIn(_ user: String, lifetime: TimeInterval = 600) async throws -> Registrar.Outcome {
        try await app.signIn(
            userToken: UserToken.make(for: user, secret: TestGateway.userTokenSecret, expiresAt: Date() + lifetime))
    }

    /// One field of each of the gateway's devices.
    func devices(_ field: String) async throws -> [String] {
        try #require(try await gateway.call("GET", "devices")["items"]).column(field)
    }

    /// Whether a purpose is on for whoever uses the phone.
    func isOn(_ purpose: String) async throws -> Bool {
        try #require(try await app.preferences().purposes.first { $0.name == purpose }).enabled
    }

    /// Does all the harm that a secret allows.
    func misuse(_ secret: String) async throws {
        for (path, fields) in [
            ("preferences", #","preferences":{"offers":true}"#), ("devices/sign_out", ""), ("devices/unregister", ""),
        ] {
            _ = try await gateway.call(
                "POST", path, #"{"installation":"\#(secret)"\#(fields)}"#, key: TestGateway.clientKey)
        }
    }

    private func carry(_ call: ClientCall) async throws -> Data {
        calls.append(call)
        let fate = fate(call)
        if fate == .requestLost { throw URLError(.notConnectedToInternet) }
        if fate == .throttled { throw GatewayError(status: 429, code: "rate_limited", detail: "", pointer: nil) }
        let answer = try await client.call("POST", call.path, body: call.body)
        if fate == .answerLost { throw URLError(.networkConnectionLost) }
        return answer
    }
}
