import Foundation
import MartletClient

/// An app's life from its first launch to its removal. The backend's pushes show what the gateway made of each step.
struct AppScenario {
    let app: Gateway
    let backend: Gateway
    let userTokenSecret: String

    private let storage = MemoryStorage()
    private let firstToken = Data(repeating: 0xA1, count: 32)
    private let secondToken = Data(repeating: 0xA2, count: 32)

    func run() async throws {
        let registrar = Registrar(gateway: app, storage: storage)
        try await register(with: registrar)
        try await signIn(with: registrar)
        try await reportReceipts()
        try await changeTokens(with: registrar)
        try await meetRefusals(with: registrar)
        try await leave(with: registrar)
    }

    private func register(with registrar: Registrar) async throws {
        try await registrar.update { profile in
            profile.topics = ["news"]
            profile.tags = ["theme": "dark"]
            profile.environment = .production
            profile.locale = "fr-CA"
            profile.timeZone = "America/Toronto"
            profile.appVersion = "1.0"
        }
        let permissions = Permissions(authorization: .authorized, alert: true, sound: false, badge: true)
        try expect(await registrar.register(firstToken, permissions: permissions), toBe: .sent, "the app registers")
        try expect(await backend.hasDevice(following: "news"), toBe: true, "its device follows its topic")

        var push = PushRequest(to: .everyone, body: "For some")
        push.where = ["tags": ["theme": "dark"], "locales": ["fr"]]
        try expect(await backend.send(push, wait: 30).counts.accepted, toBe: 1, "it is found by its tag and language")
    }

    private func signIn(with registrar: Registrar) async throws {
        let userToken = try UserToken.make(for: "zoë", secret: userTokenSecret)
        try expect(await registrar.signIn(userToken: userToken), toBe: .sent, "the user signs in")
        try expect(await pushToUser().status, toBe: .accepted, "a push to the user reaches the device")
    }

    private func reportReceipts() async throws {
        var request = PushRequest(to: .users(["zoë"]), body: "Tracked")
        request.track = true
        let sent = try await backend.send(request, wait: 30)
        // The script that runs this program checks that the pushes really carry their ids in this form.
        let push = ReceivedPush(userInfo: ["martlet": ["id": sent.id] as [AnyHashable: Any]])
        try await app.report(.received, of: push, storage: storage)
        try await app.report(.opened, of: push, storage: storage)

        let receipts = try await backend.notification(sent.id).receipts
        try expect([receipts.received, receipts.opened], toBe: [1, 1], "the app's receipts are counted")
        let log = try await backend.deliveries(notification: sent.id)
        try expect(log.compactMap(\.openedAt).count, toBe: 1, "the log says when the push was opened")
    }

    private func changeTokens(with registrar: Registrar) async throws {
        let before = try await pushToUser()
        try expect(await registrar.register(secondToken), toBe: .sent, "the app registers a new token")
        let after = try await pushToUser()
        try expect(after.token, toBe: String(repeating: "a2", count: 32), "pushes go to the new token")
        try expect(after.deviceID, toBe: before.deviceID, "the device keeps its id")

        try await registrar.register(Data(repeating: 0xA3, count: 32), kind: .liveActivity("order-7"))
        var update = PushRequest(to: .users(["zoë"]))
        update.liveActivity = .update("order-7", state: ["eta": 5])
        try expect(await backend.send(update, wait: 30).counts.accepted, toBe: 1, "a Live Activity gets its update")
        try await registrar.unregister(.liveActivity("order-7"))
        try expect(await backend.send(update, wait: 30).counts.accepted, toBe: 0, "it gets none once it has ended")
    }

    /// The registrar recovers from each of these by its code, so the codes must stay as they are.
    private func meetRefusals(with registrar: Registrar) async throws {
        let topic = try await refusal { try await registrar.update { $0.topics = ["staff"] } }
        try expect(topic.code, toBe: "topic_not_allowed", "a topic that is not for apps is refused")
        let tag = try await refusal { try await registrar.update { $0.tags = ["plan": "pro"] } }
        try expect(tag.code, toBe: "tag_not_allowed", "a tag that is not for apps is refused")

        let reinstalled = Registrar(gateway: app, storage: MemoryStorage())
        let taken = try await refusal { try await reinstalled.register(secondToken) }
        try expect(taken.code, toBe: "token_in_use", "another installation cannot take the token")
        let expired = try UserToken.make(for: "zoë", secret: userTokenSecret, expiresAt: Date() - 3600)
        let stale = try await refusal { try await reinstalled.signIn(userToken: expired) }
        try expect(stale.code, toBe: "invalid_user_token", "an expired user token is refused")
    }

    private func leave(with registrar: Registrar) async throws {
        try expect(await registrar.signOut(), toBe: .sent, "the user signs out")
        try expect(await pushToUser().status, toBe: .skipped, "a push to the user then reaches nobody")

        let toEveryone = PushRequest(to: .everyone, body: "Hello")
        try expect(await backend.send(toEveryone, wait: 30).counts.total, toBe: 1, "the device is still there")
        try expect(await registrar.unregister(), toBe: .sent, "the app unregisters")
        try expect(await backend.send(toEveryone, wait: 30).counts.total, toBe: 0, "its device is gone")
    }

    private func pushToUser() async throws -> DeliveryRecord {
        let sent = try await backend.send(PushRequest(to: .users(["zoë"]), body: "Hello"), wait: 30)
        guard let deliveries = sent.deliveries, deliveries.count == 1 else {
            throw Failure(description: "A push to the user should have had one delivery: \(sent)")
        }
        return deliveries[0]
    }
}
