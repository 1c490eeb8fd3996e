import EventLoop
import Foundation
import JSON
import Testing

@testable import MartletClient

@Loop
struct PreferencesTests {
    private let purposes = "purposes: {orders: {required: true}, newsLetter: {}, big_offers: {opt_in: true}}"

    @Test func anAppDrawsAndChangesItsSettings() async throws {
        try await TestGateway.run(app: purposes) { gateway in
            let registrar = Registrar(
                gateway: try gateway.library(key: TestGateway.clientKey), storage: MemoryStorage())
            try await registrar.register(tokenData(1))
            #expect(try await registrar.preferences().purposes.map(\.enabled) == [true, true, false])
            try await registrar.setPreferences(["newsLetter": false, "big_offers": true])
            try await registrar.setQuietHours(QuietHours(from: "22:00", to: "7:30"))
            let chosen = try await registrar.setBadge(2)
            #expect(chosen.purposes.map(\.enabled) == [true, false, true] && chosen.badge == 2)
            #expect(chosen.quietHours == QuietHours(from: "22:00", to: "07:30"))

            try await registrar.setPreferences(["newsLetter": nil])
            let cleared = try await registrar.setQuietHours(nil)
            #expect(cleared.purposes.map(\.enabled) == [true, true, true] && cleared.quietHours == nil)
            await #expect(throws: GatewayError.self) { try await registrar.setPreferences(["orders": false]) }
        }
    }

    @Test func aBackendSendsTheNewFieldsAndAnAppOptsOut() async throws {
        try await TestGateway.run(app: purposes) { gateway in
            let registrar = Registrar(
                gateway: try gateway.library(key: TestGateway.clientKey), storage: MemoryStorage())
            try await registrar.register(tokenData(1))
            var push = PushRequest(to: .everyone, body: #"Hi {{ name | default: "you" }}"#)
            (push.purpose, push.personalize, push.truncate, push.badgeIncrement) = ("orders", true, true, 1)
            push.linkText = #"https://shop.example/{{ page | default: "a b" }}"#
            let backend = try gateway.library(key: TestGateway.adminKey)
            let sent = try await backend.send(push, wait: 30)
            #expect(sent.purpose == "orders" && sent.deliveries?.map(\.status) == [.accepted])
            #expect(try await registrar.preferences().badge == 1)

            try await registrar.update { $0.optedOut = true }
            #expect(try await backend.send(push, wait: 30).deliveries?.map(\.reason) == ["OptedOut"])
        }
    }
}
