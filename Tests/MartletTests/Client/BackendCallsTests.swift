import Cryptography
import EventLoop
import Foundation
import Testing

@testable import MartletClient

@Loop
struct BackendCallsTests {
    @Test func aTemplateIsStoredSentPreviewedAndScheduled() async throws {
        try await TestGateway.run { gateway in
            let backend = try gateway.library(key: TestGateway.adminKey)
            try await backend.registerDevice(["token": .string(token(1)), "user": "ana"])
            try await backend.putTemplate(
                "paid", ["body": ##"{{ n | plural: one: "# item", other: "# items" }}"##, "inbox": true])
            let refusal = await #expect(throws: GatewayError.self) {
                try await backend.putTemplate("paid", ["body": "x"], ifVersion: 2)
            }
            #expect(refusal?.code == "version_mismatch")
            var push = PushRequest(to: .users(["ana"]))
            (push.template, push.variables) = ("paid", ["n": 2])
            let sent = try await backend.send(push, wait: 5)
            #expect(try await backend.notifications(["template": "paid"]).first(9).map(\.templateVersion) == [1])
            #expect(try await backend.inbox(of: "ana").first(9).map(\.body) == ["2 items"])
            #expect(try await backend.markRead(for: "ana", ["up_to": .string(sent.id)]) == 0)
            #expect(try await "\(backend.preview(push, asUser: "ana"))".contains("2 items"))

            let schedule = try await backend.createSchedule(push, cron: "0 9 * * *", timeZone: "Europe/Paris")
            #expect(try await backend.schedule(schedule.id).timeZone == "Europe/Paris")
            try await backend.deleteSchedule(schedule.id)
            try await backend.deleteTemplate("paid")
            #expect(try await backend.templates().first(9).isEmpty)
        }
    }

    @Test func aListTakesAnyIDsAndAScheduledSendToItCanBeReplaced() async throws {
        try await TestGateway.run { gateway in
            let backend = try gateway.library(key: TestGateway.adminKey)
            let stored = try await backend.putList("a", users: ["user", "id", "a,\"b", "NULL", "id", ""])
            #expect(stored.count == 4 && stored.rejectedCount == 1)
            var push = PushRequest(to: .lists(["a"]))
            (push.body, push.delay) = ("Hi", 3600)
            let first = try await backend.send(push)
            let second = try await backend.replace(first.id, with: push)
            #expect(try await backend.notification(first.id).status == .cancelled && second.optOuts == 0)
            #expect(await #expect(throws: GatewayError.self) { try await backend.deleteList("a") }?.code == "in_use")
            try await backend.cancel(second.id)
            #expect(try await backend.list("a").count == 4)
            try await backend.deleteList("a")
            #expect(try await backend.lists().first(9).isEmpty)
        }
    }

    @Test func aUserOfAnyNameIsKeptExportedAndErased() async throws {
        try await TestGateway.run { gateway in
            let (backend, name) = (try gateway.library(key: TestGateway.adminKey), "a/b?c#d %2F+é")
            _ = try await backend.importDevices(Data("token,topics\n\(token(1)),news\n".utf8))
            let device = try #require(await backend.devices(["topic": "news"]).first(1).first)
            #expect(try await backend.updateDevice(device.id, ["user": .string(name)]).user == name)
            try await backend.updateUser(name, ["tags": ["first_name": "Zoë"]])
            let user = try await backend.user(name)
            #expect(user.tags == ["first_name": "Zoë"] && user.devices?.map(\.id) == [device.id])
            #expect(try await "\(backend.exportUser(name))".contains("Zoë"))
            try await backend.eraseUser(name)
            #expect(await #expect(throws: GatewayError.self) { try await backend.device(device.id) }?.status == 404)
        }
    }

    @Test func largeBatchesAreCutToSizeAndAnsweredInOrder() async throws {
        try await TestGateway.run { gateway in
            let backend = try gateway.library(key: TestGateway.adminKey)
            let pushes = (0..<1002).map { PushRequest(to: .users(["u\($0)"]), body: $0 == 1001 ? nil : "Hi") }
            let results = try await backend.sendBatch(pushes)
            #expect(results.indices.filter { (try? results[$0].get()) == nil } == [1001])
            let refusals = try await backend.updateUsers(
                (0..<1002).map { ["id": "u\($0)", "badge": $0 == 1000 ? -1 : 1] })
            #expect(refusals.indices.filter { refusals[$0] != nil } == [1000])
            #expect(try await backend.users().first(5000).count == 1001)
        }
    }

    @Test func aSendWaitsForAGatewayThatIsRestarting() async throws {
        try await TestGateway.run { gateway in
            let backend = try gateway.library(key: TestGateway.adminKey)
            var impatient = backend
            impatient.retryPeriod = 0
            let push = PushRequest(to: .users(["ana"]), body: "Hi")
            await gateway.stop()
            async let sent = backend.send(push)
            await #expect(throws: URLError.self) { try await impatient.send(push) }
            try await gateway.start()
            let id = try await sent.id
            #expect(try await backend.notifications().first(9).map(\.id) == [id])
        }
    }

    @Test func aWebhookIsVerified() throws {
        let body = Data(
            #"{"type":"user.unreached","timestamp":"2027-01-15T08:00:00.000Z","app":"shop","data":{"user":"ana"}}"#.utf8
        )
        let key = [UInt8](repeating: 7, count: 32)
        let signature = Data(Digest(authenticating: Array("m1.1800000000.".utf8) + body, key: key).bytes)
            .base64EncodedString()
        let headers = [
            "Webhook-Id": "m1", "webhook-timestamp": "1800000000", "webhook-signature": "v1,old v1," + signature,
        ]
        func verify(_ body: Data, after seconds: Double) throws -> WebhookEvent {
            try WebhookEvent.verify(
                body, headers: headers, secret: "whsec_" + Data(key).base64EncodedString(),
                now: Date(timeIntervalSince1970: 1_800_000_000 + seconds))
        }
        #expect(try verify(body, after: 300).data == ["user": "ana"])
        #expect(throws: WebhookEvent.Failure.outdated) { try verify(body, after: 301) }
        #expect(throws: WebhookEvent.Failure.badSignature) { try verify(body + Data(" ".utf8), after: 0) }
    }
}
