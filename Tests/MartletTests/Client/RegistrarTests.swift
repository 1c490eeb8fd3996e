import Basics
import Cryptography
import EventLoop
import Foundation
import JSON
import Testing

@testable import MartletClient

extension TestGateway {
    func library(key: String) throws -> Gateway {
        Gateway(url: try #require(URL(string: "http://\(address)")), app: "shop", key: key)
    }
}

func tokenData(_ number: Int) -> Data { Data(Hex.decode(token(number)) ?? []) }

@Loop
struct RegistrarTests {
    let storage = MemoryStorage()

    private func userToken(_ user: String, expiresAt: Date = Date() + 60) throws -> String {
        try UserToken.make(for: user, secret: TestGateway.userTokenSecret, expiresAt: expiresAt)
    }

    @Test func anAppsLifeFromFirstLaunchToSignOut() async throws {
        try await TestGateway.run(app: "client_topics: [news], client_tags: [myTheme]") { gateway in
            var registrar = Registrar(gateway: try gateway.library(key: TestGateway.clientKey), storage: storage)
            let signIn = try userToken("zoë+1")
            try await registrar.signIn(userToken: signIn)
            try await registrar.update { ($0.topics, $0.tags, $0.locale) = (["news"], ["myTheme": "dark"], "fr-CA") }
            #expect(
                try await registrar.register(tokenData(1), permissions: Permissions(authorization: .notDetermined))
                    == .sent)
            let device = try await gateway.call("GET", "devices")
            #expect(
                ["user", "topics/0", "tags/myTheme", "locale", "settings/authorization"].map {
                    device.text("items/0/" + $0)
                } == ["zoë+1", "news", "dark", "fr-CA", "not_determined"])

            registrar = Registrar(gateway: try gateway.library(key: TestGateway.clientKey), storage: storage)
            #expect(try await registrar.register(tokenData(1)) == .sent)
            #expect(try await registrar.register(tokenData(1)) == .unchanged)
            #expect(try await registrar.signIn(userToken: signIn) == .unchanged)
            #expect(try await registrar.signIn(userToken: userToken("zoë+1", expiresAt: Date() + 99)) == .sent)
            try await registrar.register(tokenData(2))
            try await registrar.register(tokenData(3), kind: .liveActivity("order-7"))
            let rotated = try await gateway.call("GET", "devices")["items"]
            #expect(rotated?.column("token") == [token(3), token(2)] && rotated?.column("user") == ["zoë+1", "zoë+1"])
            #expect(rotated?[path: "1/id"] == device["items/0/id"] && rotated?[path: "0/activity"] == "order-7")

            try await registrar.unregister(.liveActivity("order-7"))
            try await registrar.signOut()
            let left = try await gateway.call("GET", "devices")["items"]
            #expect(left?.column("user") == ["null"] && left?.column("topics") == ["[]"])
        }
    }

    @Test func aChangeMadeOfflineIsSentLater() async throws {
        try await TestGateway.run { gateway in
            let (client, online) = (try gateway.library(key: TestGateway.clientKey), Signal())
            let registrar = Registrar(
                gateway: client, storage: storage, now: { Date() }, sleep: { _ in await online.wait() },
                onError: { Issue.record($0) })
            try await registrar.signIn(userToken: userToken("u"))
            try await registrar.register(tokenData(1))
            await gateway.stop()
            #expect(try await registrar.signOut() == .pending)
            try await gateway.start()
            online.raise()
            try await gateway.poll("devices") { $0["items/0/user"] == .null }
            try await registrar.register(tokenData(2), kind: .liveActivity("order-7"))

            let tomorrow = Registrar(
                gateway: client, storage: storage, now: { Date() + 86_401 }, sleep: { _ in },
                onError: { Issue.record($0) })
            #expect(try await tomorrow.synchronize() == .sent)
            #expect(try await gateway.call("GET", "devices")["items"]?.column("token") == [token(1)])
        }
    }

    @Test func aRefusedSignInLeavesNoEarlierUserAndBlocksNothing() async throws {
        try await TestGateway.run { gateway in
            let registrar = Registrar(gateway: try gateway.library(key: TestGateway.clientKey), storage: storage)
            try await registrar.signIn(userToken: userToken("first"))
            try await registrar.register(tokenData(1))
            let error = await #expect(throws: GatewayError.self) {
                try await registrar.signIn(userToken: userToken("second", expiresAt: Date() - 5))
            }
            #expect(error?.code == "invalid_user_token")
            #expect(try await gateway.call("GET", "devices")["items/0/user"] == .null)
            #expect(try await registrar.register(tokenData(2)) == .sent)
        }
    }

    @Test func aRefusedTopicOrTagBlocksNothing() async throws {
        try await TestGateway.run(app: "client_topics: [news]") { gateway in
            let registrar = Registrar(gateway: try gateway.library(key: TestGateway.clientKey), storage: storage)
            try await registrar.update { $0.topics = ["news"] }
            try await registrar.register(tokenData(1))
            await #expect(throws: GatewayError.self) { try await registrar.update { $0.topics = ["staff", "news"] } }
            await #expect(throws: GatewayError.self) { try await registrar.update { $0.tags = ["plan": "gold"] } }
            #expect(try await registrar.register(tokenData(2)) == .sent)
            #expect(try await gateway.call("GET", "devices")["items"]?.column("topics") == [#"["news"]"#])
        }
    }

    @Test func theStateThatDevicesHaveSavedIsStillRead() throws {
        let saved = """
            {"profile": {"topics": ["news"]}, "mustSignOut": false, "userToken": "jwt",
             "tokens": [{"word": "liveactivity", "activity": "a"}, "02"],
             "confirmed": [{"word": "liveactivity", "activity": "a"}, {"token": "01", "at": 0}]}
            """
        let state = try JSONDecoder().decode(RegistrationState.self, from: Data(saved.utf8))
        #expect(state.profile.topics == ["news"] && state.tokens == [.liveActivity("a"): "02"])
        #expect(state.confirmed[.liveActivity("a")]?.token == "01")
        #expect(state.steps(now: Date(), renewed: []) == [.replaceSecret])
    }

    @Test func aBackendSendsWaitsAndReadsTheLog() async throws {
        try await TestGateway.run { gateway in
            let backend = try gateway.library(key: TestGateway.adminKey)
            try await gateway.register(1, #""user":"a+b c","topics":["run-1"],"locale":"fr-CA""#)
            #expect(try await backend.hasDevice(following: "run-1"))
            var push = PushRequest(to: .topics(["run-1"]), title: "T", body: "B")
            (push.threadID, push.attachmentURL, push.sound, push.expiresAt) = (
                "t", URL(string: "https://x/y"), .default, Date() + 60
            )
            (push.localized, push.data) = (["fr-CA": .init(body: "Allô")], ["orderID": ["lineItems": [7, 1.5, true]]])
            let sent = try await backend.send(push, wait: 30, idempotencyKey: "k")
            #expect(sent.status == .done && sent.deliveries?.map(\.status) == [.accepted])
            #expect(try await backend.send(push, idempotencyKey: "k").id == sent.id)
            #expect(
                gateway.simulator.inbox.map(\.text) == [
                    #"{"aps":{"alert":{"title":"T","body":"Allô"},"sound":"default","thread-id":"t","mutable-content":1},"#
                        + #""orderID":{"lineItems":[7,1.5,true]},"data":{"attachment-url":"https://x/y"}}"#
                ])
            #expect(
                try await backend.deliveries(user: "a+b c", since: sent.createdAt - 1).map(\.notificationID) == [
                    sent.id
                ])
            push.badge = -1
            #expect(await #expect(throws: GatewayError.self) { try await backend.send(push) }?.pointer == "/badge")
        }
    }

    @Test func everyFieldOfTheAPIHasAProperty() {
        let names = PushRequest.CodingKeys.allCases.map { $0.rawValue.lowercased() }
        #expect(OpenAPI.properties(of: "NotificationRequest").filter { !names.contains($0.filter { $0 != "_" }) } == [])
    }

    @Test func itsHMACAgreesWithOpenSSL() {
        var random = SeededRandom(seed: 7)
        for length in 0..<200 {
            let (message, key) = (
                (0..<length).map { _ in UInt8(random.below(256)) }, (0...length).map { _ in UInt8(random.below(256)) }
            )
            #expect(SHA256.authenticate(message, key: key) == Digest(authenticating: message, key: key).bytes)
        }
    }
}
