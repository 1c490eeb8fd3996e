import Basics
import Cryptography
import EventLoop
import HTTP
import JSON
import Simulator
import Testing

/// The simulator as someone else's client meets it.
@Loop
struct SimulatorTests {
    private func bearer(_ gateway: TestGateway, claims: String? = nil, key: PrivateKey? = nil) throws -> String {
        let parts = [
            #"{"alg":"ES256","kid":"KEYSHOP001"}"#,
            claims ?? #"{"iss":"TEAMSHOP01","iat":\#(Timestamp.now().unixSeconds)}"#,
        ]
        let signed = parts.map { Base64.encodeURL(Array($0.utf8)) }.joined(separator: ".")
        return
            "bearer \(signed).\(Base64.encodeURL(try (key ?? gateway.simulator.keys[0].key).signES256(Array(signed.utf8))))"
    }

    private func push(
        _ client: Client, _ headers: [String: String], path: String = "/3/device/" + token(1), body: String = "{}"
    ) async throws -> String {
        let all = ["apns-topic": "a.b"].merging(headers) { $1 }.filter { !$1.isEmpty }.map(Header.init)
        let response = try await client.send(
            Request(method: "POST", target: path, headers: all, body: Array(body.utf8)))
        return "\(response.status) \((try? JSON(parsing: response.body))?["reason"]?.string ?? "")"
    }

    @Test func itRefusesWhatAppleRefuses() async throws {
        try await TestGateway.run { gateway in
            let client = try Client(to: gateway.simulatorServers[0].address, roots: [gateway.identity.certificate])
            let credentials = [
                ("", "403 MissingProviderToken"),
                (try bearer(gateway, key: .generateP256()), "403 InvalidProviderToken"),
                (try bearer(gateway, claims: #"{"iss":"OTHERTEAM1","iat":1}"#), "403 InvalidProviderToken"),
                (try bearer(gateway, claims: #"{"iss":"TEAMSHOP01","iat":1}"#), "403 ExpiredProviderToken"),
            ]
            for (credential, expected) in credentials {
                #expect(try await push(client, ["authorization": credential]) == expected)
            }

            let good = ["authorization": try bearer(gateway)]
            #expect(try await push(client, good) == "200 ")
            #expect(try await push(client, ["authorization": try bearer(gateway)]) == "429 TooManyProviderTokenUpdates")
            let headers = [
                ("apns-topic", "", "MissingTopic"), ("apns-push-type", "voip", "BadTopic"),
                ("apns-push-type", "loud", "InvalidPushType"),
                ("apns-push-type", "background", "BadPriority"), ("apns-id", "7", "BadMessageId"),
                ("apns-expiration", "1800000000000", "BadExpirationDate"),
                ("apns-collapse-id", String(repeating: "x", count: 65), "BadCollapseId"),
            ]
            for (name, value, reason) in headers {
                #expect(try await push(client, good.merging([name: value]) { $1 }) == "400 " + reason)
            }
            #expect(try await push(client, good, path: "/3/device/xyz") == "400 BadDeviceToken")
            #expect(try await push(client, good, path: "/2/device") == "404 BadPath")
            #expect(try await push(client, good, body: "") == "400 PayloadEmpty")
            #expect(
                try await push(client, good, body: "{}" + String(repeating: " ", count: 4095)) == "413 PayloadTooLarge")
            client.close()
        }
    }

    @Test func itTakesWhatAppleIsKnownToTake() async throws {
        try await TestGateway.run { gateway in
            let client = try Client(to: gateway.simulatorServers[0].address, roots: [gateway.identity.certificate])
            let claims = #"{"iss":"TEAMSHOP01","iat":"\#(Timestamp.now().unixSeconds)"}"#
            let signed = try bearer(gateway, claims: claims).dropFirst("bearer ".count).split(separator: ".").prefix(2)
                .joined(separator: ".")
            let der = try gateway.simulator.keys[0].key.sign(Array(signed.utf8))
            let headers = [
                "authorization": "Bearer \(signed).\(Base64.encodeURL(der))",
                "apns-id": "123E4567-E89B-12D3-A456-426614174000",
            ]
            #expect(try await push(client, headers) == "200 ")
            client.close()
        }
    }

    @Test func itIsSteeredAndReadOverHTTP() async throws {
        try await TestGateway.run { gateway in
            let client = try Client(to: gateway.simulatorServers[0].address, roots: [gateway.identity.certificate])
            func control(_ method: String, _ path: String, _ body: String = "") async throws -> Response {
                try await client.send(Request(method: method, target: "/simulator/" + path, body: Array(body.utf8)))
            }
            #expect(try await control("POST", "rules", #"{"reasn":"x"}"#).status == 422)
            #expect(
                try await control("POST", "rules", #"{"reason":"Unregistered","token":"\#(token(1).uppercased())"}"#)
                    .status == 204)
            try await gateway.register(1)
            try await gateway.send(to: #"{"tokens":\#(list([1, 2].map(token)))}"#)
            #expect(try await gateway.call("GET", "devices").text("items/0/status") == "retired")
            let inbox = try JSON(parsing: await control("GET", "pushes?token=" + token(1)).body)
            #expect(
                inbox["items"]?.column("status") == ["410"] && inbox[path: "items/0/payload/aps/alert/body"] == "Hi")
            _ = try await (control("DELETE", "rules"), control("DELETE", "pushes"))
            #expect(gateway.simulator.rules.isEmpty && gateway.simulator.inbox.isEmpty)
            client.close()
        }
    }
}
