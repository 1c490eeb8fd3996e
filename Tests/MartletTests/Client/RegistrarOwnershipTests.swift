import EventLoop
import Foundation
import JSON
import Testing

@testable import MartletClient

/// No push for a user who has left, no power for an old secret, and no "no" lost.
@Loop
struct RegistrarOwnershipTests {
    /// Runs a test with an app that has registered token 1.
    private func withPhone(registers: Bool = true, _ body: (TestPhone) async throws -> Void) async throws {
        try await TestGateway.run(app: #"client_topics: ["news*", sport], purposes: {offers: {}}"#) { gateway in
            let phone = try TestPhone(gateway)
            if registers { try await phone.app.register(tokenData(1)) }
            try await body(phone)
        }
    }

    private func importAna(on phone: TestPhone) async throws {
        _ = try await phone.gateway.call("POST", "devices/import", "token,user,topics\n\(token(1)),ana,staff\n")
        try #require(try await phone.devices("user") == ["ana"])
    }

    @Test func theOldSecretHasNoPowerAndTheDevicesChoicesSurvive() async throws {
        try await withPhone { phone in
            try await phone.app.register(tokenData(2), kind: .voip)
            try await phone.app.setPreferences(["offers": false])
            let (known, ids) = (phone.secrets, try await phone.devices("id"))
            try await phone.signIn("ana")
            for secret in known { try await phone.misuse(secret) }
            #expect(try await phone.devices("user") == ["ana", "ana"])
            #expect(try await phone.devices("id") == ids)
            #expect(try await !phone.isOn("offers"))

            try await phone.signIn("ana", lifetime: 900)
            #expect(phone.secrets.count == 2 && phone.calls.last?.body.previousInstallation == nil)
        }
    }

    @Test(arguments: [TestPhone.Fate.requestLost, .answerLost])
    func aSignOutReachesWhicheverSecretHoldsTheToken(fate: TestPhone.Fate) async throws {
        try await withPhone { phone in
            try await phone.gateway.register(1, #""user":"ana""#)
            phone.fate = { _ in fate }
            #expect(try await phone.signIn("bob") == .pending)
            phone.quit()
            phone.fate = { $0.path == "devices" ? .requestLost : .answered }
            try await phone.app.signOut()
            #expect(try await phone.devices("user") == ["null"])
        }
    }

    @Test func aTokenWhoseAnswerWasLostIsStillUnregistered() async throws {
        try await withPhone(registers: false) { phone in
            phone.fate = { _ in .answerLost }
            try await phone.app.register(tokenData(1))
            phone.goOffline()
            try await phone.app.unregister()
            phone.quit()
            try await phone.app.synchronize()
            #expect(try await phone.devices("token") == [])
        }
    }

    @Test func anOptOutGetsPastARefusedUserTokenTopicAndLanguage() async throws {
        try await withPhone { phone in
            try await phone.signIn("ana")
            phone.goOffline()
            try await phone.signIn("bob", lifetime: -600)
            let tooLong = String(repeating: "x", count: 5000)
            try await phone.app.update { ($0.topics, $0.locale, $0.optedOut) = (["staff"], tooLong, true) }
            phone.quit()
            await #expect(throws: GatewayError.self) { try await phone.app.synchronize() }
            #expect(try await phone.devices("user") + phone.devices("opted_out") == ["null", "true"])
        }
    }

    @Test func aSignOutAndAnOptOutGetPastAThrottledRegistration() async throws {
        try await withPhone { phone in
            try await phone.gateway.register(1, #""user":"ana""#)
            phone.goOffline()
            try await phone.app.update { $0.optedOut = true }
            phone.fate = { $0.body.userToken == nil ? .answered : .throttled }
            #expect(try await phone.signIn("bob") == .pending)
            #expect(try await phone.devices("user") + phone.devices("opted_out") == ["null", "true"])
            phone.quit()
            try await phone.app.synchronize()
            #expect(try await phone.devices("user") == ["bob"])
        }
    }

    @Test func aTokenThatIsAnothersHoldsUpNothing() async throws {
        try await withPhone(registers: false) { phone in
            try await phone.gateway.register(1, #""user":"eve""#)
            await #expect(throws: GatewayError.self) { try await phone.app.register(tokenData(1)) }
            await #expect(throws: GatewayError.self) { try await phone.app.register(tokenData(2), kind: .voip) }
            await #expect(throws: GatewayError.self) { try await phone.app.update { $0.optedOut = true } }
            await #expect(throws: GatewayError.self) { try await phone.app.signOut() }
            #expect(try await phone.devices("opted_out") == ["true", "false"])

            let before = phone.calls.count
            await #expect(throws: GatewayError.self) { try await phone.app.synchronize() }
            #expect(phone.calls.dropFirst(before).allSatisfy { $0.path == "devices" })
        }
    }

    @Test func leavingATopicHoldsWhenAnotherIsRefused() async throws {
        try await withPhone { phone in
            try await phone.app.update { $0.topics = ["news", "sport"] }
            await #expect(throws: GatewayError.self) { try await phone.app.update { $0.topics = ["sport", "staff"] } }
            #expect(try await phone.devices("topics") == [#"["sport"]"#])

            let tooMany = (0..<80).map { "news\($0)" + String(repeating: "x", count: 240) }
            await #expect(throws: GatewayError.self) { try await phone.app.update { $0.topics = tooMany } }
            #expect(try await phone.devices("topics") == ["[]"])
            #expect(try await phone.app.synchronize() == .unchanged)
        }
    }

    @Test func aPurposeTurnedOffOfflineGoesToItsOwnUser() async throws {
        try await withPhone { phone in
            try await phone.signIn("ana")
            phone.goOffline()
            await #expect(throws: URLError.self) { try await phone.app.setPreferences(["offers": false]) }
            try await phone.signIn("bob")
            phone.quit()
            try await phone.app.synchronize()
            #expect(try await phone.gateway.call("GET", "users/ana")["preferences/offers"]?.text == "false")
            #expect(try await phone.gateway.call("GET", "users/bob")["preferences/offers"] == nil)
            #expect(try await !phone.isOn("offers"))
        }
    }

    @Test func aLaunchDoesNotLiftTheBackendsOptOut() async throws {
        try await withPhone { phone in
            try await phone.app.update { $0.optedOut = false }
            try await phone.gateway.register(1, #""opted_out":true"#)
            phone.quit()
            #expect(try await phone.app.update { $0.optedOut = false } == .sent)
            #expect(try await phone.devices("opted_out") == ["true"])
        }
    }

    @Test func aLaunchTakesBackATokenThatAStrangerTook() async throws {
        try await withPhone { phone in
            try await phone.signIn("ana")
            let stranger = try TestPhone(phone.gateway)
            try await stranger.signIn("eve")
            try await stranger.app.register(tokenData(1))
            phone.quit()
            try await phone.app.register(tokenData(1))
            #expect(try await phone.devices("user") == ["ana"])
        }
    }

    @Test func anImportedPhoneIsSignedOutEvenBeforeItHasItsToken() async throws {
        try await withPhone(registers: false) { phone in
            try await importAna(on: phone)
            try await phone.app.signOut()
            try await phone.app.register(tokenData(1))
            #expect(try await phone.devices("user") == ["null"])
        }
    }

    @Test func anImportedUserWhoSignsInKeepsHerTopics() async throws {
        try await withPhone(registers: false) { phone in
            try await importAna(on: phone)
            try await phone.signIn("ana")
            try await phone.app.register(tokenData(1))
            #expect(try await phone.devices("user") + phone.devices("topics") == ["ana", #"["staff"]"#])
        }
    }

    @Test func theNextUserGetsNoTopicsOfOneWhoUnregistered() async throws {
        try await withPhone { phone in
            try await phone.signIn("ana")
            try await phone.app.update { $0.topics = ["sport"] }
            try await phone.app.unregister()
            try await phone.signIn("bob")
            try await phone.app.register(tokenData(1))
            #expect(try await phone.devices("user") + phone.devices("topics") == ["bob", "[]"])
        }
    }

    @Test func aReinstalledAppSignsItsLastUserOut() async throws {
        try await withPhone { phone in
            try await phone.signIn("ana")
            phone.quit()
            phone.storage.install.use { $0 = "second" }
            try await phone.app.register(tokenData(1))
            #expect(try await phone.devices("user") == ["null"])
        }
    }

    @Test func theInstallMarkLastsAsLongAsItsFolder() throws {
        let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
        let first = try InstallMark.read(in: folder)
        #expect(try InstallMark.read(in: folder) == first)
        try FileManager.default.removeItem(at: folder)
        #expect(try InstallMark.read(in: folder) != first)
        try FileManager.default.removeItem(at: folder)
    }

    @Test func aSignOutFollowsTheGatewayToANewAddress() async throws {
        try await withPhone { phone in
            try await phone.signIn("ana")
            phone.quit()
            let address = try #require(URL(string: phone.client.url.absoluteString + "/"))
            phone.client = Gateway(url: address, app: "shop", key: TestGateway.clientKey)
            try await phone.app.signOut()
            #expect(try await phone.devices("user") == ["null"])
        }
    }

    @Test func whatAnEarlierVersionStoredKeepsWorkingForEachGateway() async throws {
        try await withPhone(registers: false) { phone in
            let secret = Data(repeating: 7, count: 32)
            let userToken = try UserToken.make(for: "ana", secret: TestGateway.userTokenSecret)
            let saved = """
                {"profile": {}, "mustSignOut": false, "confirmedUserToken": "\(userToken)",
                 "tokens": [{"word": "app"}, "\(token(1))"],
                 "confirmed": [{"word": "app"}, {"token": "\(token(1))", "at": 0}]}
                """
            let other = Gateway(url: phone.client.url.appendingPathComponent("other"), app: "shop", key: "")
            phone.storage.items.set(secret, for: "installation")
            for url in [phone.client.url, other.url] {
                phone.storage.items.set(Data(saved.utf8), for: "state \(url.absoluteString) shop")
            }
            try await phone.gateway.register(1, #""user":"ana","installation":"\#(secret.hex)""#)

            try await phone.signIn("ana")
            #expect(phone.secrets == [secret.hex])
            await #expect(throws: GatewayError.self) { try await phone.signIn("bob", lifetime: -600) }
            #expect(try await phone.devices("user") == ["null"])
            #expect(try StateStore(phone.storage, for: phone.client).secrets() != [secret.hex])
            #expect(try StateStore(phone.storage, for: other).secrets() == [secret.hex])
        }
    }

    @Test(arguments: [TestPhone.Fate.answered, .requestLost, .answerLost])
    func aReceiptCountsWhicheverSecretHoldsTheTokenAndIsSentAgain(fate: TestPhone.Fate) async throws {
        try await withPhone { phone in
            phone.fate = { _ in fate }
            try await phone.signIn("ana")
            var request = PushRequest(to: .everyone, body: "Hi")
            request.track = true
            let backend = try phone.gateway.library(key: TestGateway.adminKey)
            let sent = try await backend.send(request, wait: 30)
            let push = ReceivedPush(userInfo: ["martlet": ["id": sent.id] as [AnyHashable: Any]])
            try await phone.client.report(.received, of: push, storage: phone.storage)
            #expect(try await backend.notification(sent.id).receipts.received == 1)

            await phone.gateway.stop()
            await #expect(throws: URLError.self) {
                try await phone.client.report(.opened, of: push, storage: phone.storage)
            }
            try await phone.gateway.start()
            phone.quit()
            try await phone.app.synchronize()
            #expect(try await backend.notification(sent.id).receipts.opened == 1)
        }
    }
}
