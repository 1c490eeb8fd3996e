import Foundation
import MartletClient

/// What a backend does: it sends, reads the log and cancels.
struct BackendScenario {
    let backend: Gateway

    private let token = String(repeating: "b1", count: 32)
    /// The script that runs this program has the simulator refuse this token.
    private let uninstalledToken = String(repeating: "b2", count: 32)

    func run() async throws {
        try await sendAndReplay()
        try await readFailure()
        try await scheduleAndCancel()

        let error = try await refusal { try await backend.send(PushRequest(to: .users([]), body: "To nobody")) }
        try expect(error.code, toBe: "empty_audience", "a refusal is read with its code")
    }

    private func sendAndReplay() async throws {
        var push = PushRequest(to: .tokens([token, "nonsense"]), title: "Paid", body: "Your receipt is ready")
        push.subtitle = "Order 7"
        push.localized = ["fr": PushRequest.Translation(title: "Payé")]
        push.badge = 3
        push.sound = .critical("bell", volume: 0.5)
        push.category = "ORDER"
        push.threadID = "orders"
        push.interruptionLevel = .timeSensitive
        push.relevanceScore = 0.5
        push.attachmentURL = URL(string: "https://shop.example/7.png")
        push.link = URL(string: "shop://orders/7")
        push.data = ["order": 7]
        push.android = ["channel_id": "orders"]
        push.priority = .normal
        push.expiresAt = Date() + 3600
        push.collapseID = "order-7"
        push.label = "receipt"

        let sent = try await backend.send(push, wait: 30, idempotencyKey: "order-7-paid")
        try expect(sent.status, toBe: .done, "the backend sends, and waits for the outcome")
        try expect(sent.deliveries?.map(\.status), toBe: [.accepted], "the push is accepted")
        try expect(sent.rejected.map(\.index), toBe: [1], "what is no token is rejected")
        try expect(await backend.send(push, idempotencyKey: "order-7-paid").id, toBe: sent.id, "its key replays")
        try expect(await backend.notification(sent.id).label, toBe: "receipt", "the notification is read by its id")
    }

    private func readFailure() async throws {
        let sent = try await backend.send(PushRequest(to: .tokens([uninstalledToken]), body: "Hello"), wait: 30)
        let failures = try await backend.deliveries(
            token: uninstalledToken, status: .failed, since: sent.createdAt - 60, until: Date() + 60)
        try expect(failures.map(\.notificationID), toBe: [sent.id], "the log is searched")
        try expect(failures.map(\.reason), toBe: ["Unregistered"], "a failure has its reason")
    }

    private func scheduleAndCancel() async throws {
        var push = PushRequest(to: .tokens([token]), body: "Later")
        push.sendAt = Date(timeIntervalSince1970: Date().timeIntervalSince1970.rounded() + 3600)
        let scheduled = try await backend.send(push)
        try expect(scheduled.status, toBe: .scheduled, "a push is scheduled")
        try expect(scheduled.scheduledFor, toBe: push.sendAt, "its time comes back as it was sent")
        try expect(await backend.cancel(scheduled.id).status, toBe: .cancelled, "it is cancelled")
    }
}
