import EventLoop
import Foundation
import JSON
import Testing

@testable import MartletClient

/// Each of an app's controls has a push token of its own.
@Loop
struct ControlTests {
    let storage: MemoryStorage = MemoryStorage()

    private func makeRegistrar(for gateway: TestGateway) throws -> Registrar {
        Registrar(gateway: try gateway.library(key: TestGateway.clientKey), storage: storage)
    }

    /// One field of every device, sorted.
    private func devices(_ field: String, in gateway: TestGateway) async throws -> [String] {
        let items = try #require(try await gateway.call("GET", "devices")["items"])
        return items.column(field).sorted()
    }

    private func signIn(_ registrar: Registrar) async throws {
        try await registrar.signIn(userToken: UserToken.make(for: "u42", secret: TestGateway.userTokenSecret))
    }

    @Test func aPushToAUserReachesEveryControl() async throws {
        try await TestGateway.run { gateway in
            let registrar = try makeRegistrar(for: gateway)
            try await signIn(registrar)
            try await registrar.register(tokenData(1))
            try await registrar.registerControls([tokenData(2), tokenData(3)])

            var push = PushRequest(to: .users(["u42"]))
            push.pushType = "controls"
            let sent = try await gateway.library(key: TestGateway.adminKey).send(push, wait: 30)
            #expect(sent.counts.accepted == 2)
            #expect(sent.deliveries?.compactMap(\.token).sorted() == [token(2), token(3)])
        }
    }

    @Test func onlyTheControlsThatHaveGoneAreUnregistered() async throws {
        try await TestGateway.run { gateway in
            let registrar = try makeRegistrar(for: gateway)
            try await registrar.register(tokenData(1))
            try await registrar.registerControls([tokenData(2), tokenData(3)])

            let relaunched = try makeRegistrar(for: gateway)
            try await relaunched.synchronize()
            #expect(try await relaunched.registerControls([tokenData(3), tokenData(2)]) == .unchanged)
            #expect(try await relaunched.registerControls([tokenData(3), tokenData(4)]) == .sent)
            #expect(try await devices("token", in: gateway) == [token(1), token(3), token(4)])

            try await relaunched.unregister(.controls)
            #expect(try await devices("token", in: gateway) == [token(1)])
        }
    }

    @Test func theUserSurvivesWhenEveryTokenChanges() async throws {
        try await TestGateway.run { gateway in
            let registrar = try makeRegistrar(for: gateway)
            try await signIn(registrar)
            try await registrar.registerControls([tokenData(1)])
            try await registrar.registerControls([tokenData(2)])
            #expect(try await devices("token", in: gateway) == [token(2)])
            #expect(try await devices("user", in: gateway) == ["u42"])
        }
    }

    @Test func aControlThatWasRegisteredByKindKeepsItsDeviceUntilItGoes() async throws {
        try await TestGateway.run { gateway in
            let registrar = try makeRegistrar(for: gateway)
            try await registrar.register(tokenData(1), kind: .controls)
            let before = try await devices("id", in: gateway)

            // Registering by kind still replaces the last token of that kind.
            try await registrar.register(tokenData(2), kind: .controls)
            #expect(try await registrar.registerControls([tokenData(2)]) == .unchanged)
            #expect(try await devices("id", in: gateway) == before)

            try await registrar.registerControls([tokenData(3)])
            #expect(try await devices("token", in: gateway) == [token(3)])
        }
    }

    @Test func aControlInStateSavedByTheFirstReleaseIsRead() throws {
        let saved = """
            {"profile": {}, "mustSignOut": false, "tokens": [{"word": "controls"}, "01"],
             "confirmed": [{"word": "controls"}, {"token": "01", "at": 0}]}
            """
        var state = try JSONDecoder().decode(RegistrationState.self, from: Data(saved.utf8))
        #expect(state.tokens == [.controls: "01"])
        state.replaceControls(with: [])
        #expect(state.steps(now: Date(), renewed: []) == [.unregister(token: "01")])
    }
}
