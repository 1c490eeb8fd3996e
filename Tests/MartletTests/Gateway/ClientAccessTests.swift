import Access
import Basics
import Cryptography
import EventLoop
import HTTP
import Networking
import Testing

@testable import API

@Loop
struct ClientAccessTests {
    private nonisolated static func jwt(_ claims: String, secret: String = "secret", algorithm: String = "HS256")
        -> String
    {
        let signed = [#"{"alg":"\#(algorithm)"}"#, claims].map { Base64.encodeURL(Array($0.utf8)) }.joined(
            separator: ".")
        return signed + "."
            + Base64.encodeURL(Digest(authenticating: Array(signed.utf8), key: Array(secret.utf8)).bytes)
    }

    @Test(arguments: [
        (jwt(#"{"sub":"u","exp":2000}"#, secret: "guess"), "not signed"),
        (jwt(#"{"sub":"u","exp":2000}"#, algorithm: "none"), "HS256"),
        (jwt(#"{"sub":"u","exp":1000}"#), "expired"), (jwt(#"{"sub":"u"}"#), "needs exp"),
        (jwt(#"{"exp":2000}"#), "sub"),
        (jwt(#"{"sub":"u","exp":1800000000000}"#), "milliseconds"),
        (jwt(#"{"sub":"u","exp":2000,"nbf":1500}"#), "not valid yet"), ("a.b", "not a JWT"),
    ])
    func aBadUserTokenIsRefusedWithItsCause(jwt: String, cause: String) {
        let refusal = #expect(throws: TokenRefusal.self) {
            try UserToken.user(in: jwt, secret: "secret", now: Timestamp(milliseconds: 1_000_000))
        }
        #expect(refusal?.complaint.contains(cause) == true)
    }

    @Test func aClientReachesOnlyItsOwnInstallation() async throws {
        try await TestGateway.run(app: #"client_topics: ["news.*"], client_tags: [theme]"#) { gateway in
            func call(_ route: String, as installation: Character, _ fields: String = "") async throws -> Reply {
                let body =
                    #"{"token":"\#(token(1))","installation":"\#(String(repeating: installation, count: 32))"\#(fields)}"#
                return try await gateway.call("POST", route, body, key: TestGateway.clientKey)
            }
            let proof = Self.jwt(#"{"sub":42,"exp":4000000000}"#, secret: TestGateway.userTokenSecret)
            let created = try await call(
                "devices", as: "a", #","user_token":"\#(proof)","topics":["news.uk"],"tags":{"theme":"dark"}"#)
            #expect(created.json.members?.map(\.name) == ["id", "status"])
            #expect(try await call("devices", as: "a", #","tags":{"plan":"pro"}"#).text("code") == "tag_not_allowed")
            #expect(try await call("devices", as: "b").text("code") == "token_in_use")
            #expect(try await call("devices/sign_out", as: "b").text("code") == "token_in_use")
            #expect(try await call("devices/unregister", as: "b").status == 204)
            #expect(try await gateway.call("GET", "devices").text("items/0/user") == "42")
            _ = try await call("devices/unregister", as: "a")
            #expect(try await gateway.call("GET", "devices")["items"] == .array([]))
        }
    }

    @Test func wrongKeysAreLimitedByTheAddressThatATrustedProxyGives() async throws {
        let clock = ManualClock()
        try await TestGateway.run(
            clock: clock, top: "limits: {client_rate: 1}, trusted_proxies: [127.0.0.0/8, 10.0.0.0/8]"
        ) { gateway in
            func status(from chain: String, key: String = "wrong") async throws -> Int {
                try await gateway.call("GET", "devices", key: key, headers: [Header("x-forwarded-for", chain)]).status
            }
            #expect(
                try await [
                    status(from: "192.0.2.1"), status(from: "192.0.2.1:443, 10.0.0.1"),
                    status(from: "192.0.2.9, 192.0.2.1"),
                ] == [401, 401, 429])
            #expect(
                try await [status(from: "192.0.2.2"), status(from: "192.0.2.1", key: TestGateway.adminKey)] == [
                    401, 200,
                ])
            clock.advance(by: .seconds(1))
            let afterASecond = try await status(from: "192.0.2.1")
            #expect(afterASecond == 401)
        }
    }

    @Test func aClientThatIsRefusedAtItsHeadersIsCountedToo() {
        var access = AccessSettings()
        (access.clients, access.clientRate) = (["shop": ClientPolicy(key: Digest(of: "key"))], 1)
        var gatekeeper = Gatekeeper(access)
        let request = Request(method: "POST", target: "/", headers: [Header("authorization", "bearer key")])
        let refusals = (0..<3).map { _ in
            #expect(throws: Problem.self) {
                try gatekeeper.admit(
                    request, to: Permission(scopes: [.send]), app: "shop", time: .now(), now: .zero, isPreview: true)
            }
        }
        #expect(refusals.map { $0?.status } == [403, 403, 429])
    }

    @Test func theTableIsBoundedAndStillRemembersWhoKeepsComing() throws {
        var limiter = RateLimiter(rate: 1, addresses: 100)
        var allowed = 0
        for number in 0..<2000 {
            _ = limiter.allows(try #require(IPAddress("2001:db8:\(String(number, radix: 16))::1")), now: .zero)
            // One subscriber, moving about in its /64.
            if limiter.allows(try #require(IPAddress("2001:db8:ffff::\(String(number, radix: 16))")), now: .zero) {
                allowed += 1
            }
        }
        #expect(limiter.count <= 100 && allowed == 2)
    }
}
