import Basics
import Cryptography
import EventLoop
import HTTP
import Networking
import Simulator
import Testing

/// The whole gateway against a simulator that misbehaves, over TLS.
@Loop
struct FaultTests {
    private func tokens(_ count: Int) -> String { #"{"tokens":\#(list((0..<count).map(token)))}"# }

    @Test(arguments: [
        (#"{"action":"refuse_stream","times":3}"#, "accepted 1"), (#"{"action":"disconnect","times":1}"#, "accepted 2"),
        (#"{"action":"goaway","times":1}"#, "accepted 1"), (#"{"reason":"TooManyRequests","times":2}"#, "accepted 3"),
        (#"{"reason":"InternalServerError","times":2}"#, "accepted 3"),
        (#"{"reason":"IdleTimeout","times":1}"#, "accepted 2"),
        (#"{"reason":"ExpiredProviderToken","times":3}"#, "accepted 4"), (#"{"reason":"Forbidden"}"#, "failed 1"),
        (#"{"reason":"BadDeviceToken","environment":"production"}"#, "accepted 2"),
        (#"{"reason":"Novel","status":418}"#, "failed 1"),
        (#"{"action":"refuse_stream","times":30}"#, "accepted 1"),
    ])
    func eachFaultEndsInOneOutcomeUnderOneID(rule: String, expected: String) async throws {
        try await TestGateway.run { gateway in
            gateway.simulator.streamLimit = 4  // So that thirty refusals in a row are enough to end a connection.
            try gateway.rule(rule)
            let delivery = try #require(await gateway.send()["deliveries/0"])
            #expect("\(delivery["status"]?.string ?? "") \(delivery["attempts"]?.text ?? "")" == expected)
            #expect(Set(gateway.simulator.inbox.map { $0.headers["apns-id"] }) == [delivery["provider_id"]?.string])
        }
    }

    @Test func aPushWhoseTopicIsRefusedHoldsUpNoOther() async throws {
        try await TestGateway.run { gateway in
            try gateway.rule(#"{"reason":"InvalidProviderToken","token":"\#(token(7))"}"#)
            let foreign = try await gateway.enqueue(
                to: #"{"tokens":["\#(token(7))"]}"#, #""body":"Hi","apns":{"topic":"com.other"}"#)
            try await gateway.poll("/v1/apps/shop") { $0.text("health/0/state") == "paused" }
            #expect(try await gateway.send()["counts/accepted"] == .integer(1))
            #expect(try await foreign.finished().text("deliveries/0/reason") == "InvalidProviderToken")
        }
    }

    @Test func aGoAwayInTheMiddleRepeatsNothing() async throws {
        try await TestGateway.run { gateway in
            gateway.simulator.streamLimit = 20
            try gateway.rule(#"{"action":"goaway","token":"\#(token(50))"}"#)
            #expect(try await gateway.send(to: tokens(400))["counts/accepted"] == .integer(400))
            #expect(gateway.simulator.inbox.count == 400)
        }
    }

    @Test func aReasonThatKeepsEndingConnectionsIsInTheHealthAndTheLog() async throws {
        try await TestGateway.run { gateway in
            try gateway.rule(#"{"action":"goaway","reason":"Forbidden"}"#)
            for _ in 0..<3 { try await gateway.send() }
            #expect(try await gateway.health(is: "unreachable").text("health/0/reason") == "Forbidden")
            try await gateway.poll("/healthz") { _ in
                gateway.log.lines.withLock { $0.contains { $0.contains("unreachable") && $0.contains("Forbidden") } }
            }
        }
    }

    @Test func theSandboxsOwnIDIsKept() async throws {
        try await TestGateway.run { gateway in
            let sent = try await gateway.send(to: #"{"tokens":["\#(token(1))"],"environment":"sandbox"}"#)
            #expect(sent.text("deliveries/0/apns_unique_id")?.count == 36)
            #expect(try await gateway.send()["deliveries/0/apns_unique_id"] == .null)
        }
    }

    @Test func checkNamesTheEnvironmentsThatFitTheKey() async throws {
        try await TestGateway.run { gateway in
            try gateway.rule(#"{"reason":"BadEnvironmentKeyInToken","environment":"sandbox"}"#)
            let (status, output) = try await Program.run("check", "--config", gateway.configurationPath)
            #expect(status == 1)
            #expect(output.contains("shop apns production: the credential is accepted."))
            #expect(output.contains("`environments: [production]`"))
        }
    }

    @Test func thePoolGrowsToItsLimitAndFollowsTheStreamLimit() async throws {
        try await TestGateway.run(apns: "max_connections: 3") { gateway in
            gateway.simulator.streamLimit = 2
            try await gateway.send()
            gateway.simulator.clearInbox()
            try gateway.rule(#"{"action":"stall"}"#)
            let sent = try await gateway.enqueue(to: tokens(50))
            await gateway.arrivals(6)
            #expect(gateway.simulator.inbox.compactMap(\.connection).sorted() == [1, 1, 2, 2, 3, 3])
            gateway.simulator.clearRules()
            #expect(try await sent.finished()["counts/accepted"] == .integer(50))
        }
    }

    @Test func aRequestThatIsNeverAnsweredTimesOut() async throws {
        let clock = ManualClock()
        try await TestGateway.run(clock: clock) { gateway in
            try gateway.rule(#"{"action":"stall","times":1}"#)
            let sent = try await gateway.enqueue()
            await gateway.arrivals(1)
            clock.advance(by: .seconds(10))
            try await gateway.poll("deliveries?status=queued") { $0.text("items/0/reason") == "Timeout" }
            clock.advance(by: .seconds(1))
            #expect(try await sent.finished()["deliveries/0/attempts"] == .integer(2))
        }
    }

    @Test func waitingInTheProvidersLineIsNoTimeout() async throws {
        let clock = ManualClock()
        try await TestGateway.run(clock: clock) { gateway in
            try await gateway.send()
            for place in 1...3 { try gateway.rule(#"{"action":"stall","seconds":\#(8 * place),"times":1}"#) }
            let sent = try await gateway.enqueue(to: tokens(3))
            await gateway.arrivals(4)
            for place in 1...3 {
                clock.advance(by: .seconds(8))
                try await gateway.poll("notifications/" + sent.id) { $0["counts/accepted"] == .integer(place) }
            }
            #expect(gateway.simulator.inbox.count == 4)
        }
    }

    @Test func aRequestThatOthersOvertakeTimesOutAlone() async throws {
        let clock = ManualClock()
        try await TestGateway.run(clock: clock) { gateway in
            try await gateway.send()
            try gateway.rule(#"{"action":"stall","times":1}"#)
            try await gateway.enqueue()
            await gateway.arrivals(2)
            for _ in 0..<3 {
                clock.advance(by: .seconds(3))
                try await gateway.send()
            }
            clock.advance(by: .seconds(1))
            try await gateway.poll("deliveries?status=queued") { $0.text("items/0/reason") == "Timeout" }
            #expect(try await gateway.call("GET", "/v1/apps/shop").text("health/0/state") == "ok")
            try await gateway.send()
            #expect(gateway.simulator.inbox.last?.connection == 1)
        }
    }

    /// The simulator refuses a token over an hour old, and one that changes within 20 minutes.
    @Test func providerTokensAreReplacedOnTimeForDays() async throws {
        let clock = ManualClock()
        try await TestGateway.run(clock: clock, top: "limits: {idle_timeout: 1d}", apns: "ping_interval: 1d") {
            gateway in
            for _ in 0..<3 * 24 * 6 {
                try await gateway.send()
                clock.advance(by: .minutes(10))
            }
            #expect(gateway.simulator.inbox.count == 432)
            #expect(gateway.simulator.inbox.allSatisfy { $0.rejection == nil && $0.connection == 1 })
        }
    }

    @Test func aRevokedKeyPausesWithAHintAndResumesByItself() async throws {
        try await TestGateway.run { gateway in
            let keys = exchange(&gateway.simulator.keys, with: [])
            let sent = try await gateway.enqueue(to: tokens(20))
            #expect(try await gateway.health(is: "paused").text("health/0/hint")?.contains("revoked") == true)
            #expect(
                try await gateway.call("GET", "deliveries?status=queued")["items"]?.column("hint").count {
                    $0.contains("swapped")
                } == 20)
            gateway.simulator.keys = keys
            #expect(try await sent.finished()["counts/accepted"] == .integer(20))
            try await gateway.health(is: "ok")
        }
    }

    @Test func aMissingRootIsNamedAndAReloadMendsIt() async throws {
        try await TestGateway.run(apns: "ca_file: null") { gateway in
            let sent = try await gateway.enqueue()
            #expect(
                try await gateway.health(is: "unreachable").text("health/0/hint")?.contains("root is probably missing")
                    == true)
            try gateway.writeConfiguration(top: "limit: {}")
            #expect(
                try await gateway.call("POST", "/v1/reload").text("detail")?.contains(#"Did you mean "limits"?"#)
                    == true)
            try gateway.writeConfiguration()
            #expect(try await gateway.call("POST", "/v1/reload").status == 204)
            #expect(try await sent.finished()["counts/accepted"] == .integer(1))
        }
    }

    @Test func aReloadKeepsProviderConnectionsAndChangesTheCertificate() async throws {
        try await TestGateway.run { gateway in
            try await gateway.send()
            for _ in 0..<2 {
                let identity = try SimulatorIdentity()
                try gateway.folder.write("gateway.pem", identity.key.pem + identity.certificate.pem)
                try gateway.writeConfiguration(top: "tls: {cert_file: gateway.pem, key_file: gateway.pem}")
                #expect(try await gateway.call("POST", "/v1/reload").status == 204)
                let client = try Client(to: gateway.address, roots: [identity.certificate])
                #expect(try await client.send(Request(method: "GET", target: "/healthz")).status == 200)
                client.close()
            }
            try await gateway.send()
            #expect(gateway.simulator.inbox.map(\.connection) == [1, 1])
        }
    }

    @Test func stoppingAnswersThoseWhoWaitAndARestartFinishesTheWork() async throws {
        try await TestGateway.run(apns: "production: {url: 'https://127.0.0.1:1'}") { gateway in
            let body = #"{"to":\#(tokens(3)),"body":"Hi"}"#
            let waiting = Task { try await gateway.call("POST", "notifications?wait=30", body) }
            #expect(try await gateway.health(is: "unreachable").text("health/0/reason") == "ConnectFailed")
            await gateway.stop()
            #expect(try await waiting.value.status == 202)
            try gateway.writeConfiguration()
            try await gateway.start()
            try await gateway.poll("notifications") { $0["items/0/counts/accepted"] == .integer(3) }
        }
    }
}
