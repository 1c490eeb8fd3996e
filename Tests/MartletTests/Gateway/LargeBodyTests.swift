import Basics
import EventLoop
import JSON
import Testing

/// Bodies that are read off the loop, and in part never become a tree, get the answers that small ones get.
@Loop
struct LargeBodyTests {
    static let manyValues = "[" + String(repeating: "[0],", count: JSONDocument.treeLimit / 2) + "0]"

    @Test func whatCannotFitAPayloadIsRefusedWithItsSize() async throws {
        try await TestGateway.run { gateway in
            let body = #"{"to":{"all":true},"body":"Hi","data":{"x":\#(Self.manyValues)}}"#
            let reply = try await gateway.call("POST", "notifications", body)
            let size = #"{"aps":{"alert":{"body":"Hi"}},"x":\#(Self.manyValues)}"#.utf8.count
            #expect(reply.text("code") == "payload_too_large")
            #expect(reply.text("detail")?.contains("\(size) bytes") == true)
        }
    }

    @Test func anEnormousEntryOfABatchFailsAlone() async throws {
        try await TestGateway.run { gateway in
            let good = #"{"to":{"users":["ann"]},"body":"Hi"}"#
            let enormous = #"{"to":{"users":["ann"]},"data":{"x":\#(Self.manyValues)}}"#
            let entries = [enormous] + Array(repeating: good, count: 150)
            let reply = try await gateway.call(
                "POST", "notifications/batch", #"{"notifications":[\#(entries.joined(separator: ","))]}"#)
            #expect(reply["items"]?.column("error/code") == ["payload_too_large"] + Array(repeating: "", count: 150))
        }
    }

    @Test func aLargeRequestIsStoredAsItCame() async throws {
        try await TestGateway.run { gateway in
            let tokens = list((0..<500).map(androidToken)).dropLast() + "," + Self.manyValues + "]"
            let body = #"{"to":{"provider":"fcm","tokens":\#(tokens)},"body":"Hi","delay":86400}"#
            let accepted = try await gateway.call("POST", "notifications", body)
            #expect(accepted["rejected"]?.column("index") == ["500"])
            let stored = try await gateway.call("GET", "notifications/" + #require(accepted.text("id")))
            #expect(stored["request"]?.text == body)
        }
    }

    @Test(arguments: [
        ("POST", "notifications"), ("POST", "notifications?dry_run"), ("POST", "notifications/batch"),
        ("POST", "schedules"), ("POST", "channels"), ("POST", "devices"), ("POST", "devices/sign_out"),
        ("POST", "devices/unregister"), ("POST", "devices/restore"), ("PATCH", "devices/d_000000000000"),
    ])
    func everyRouteRefusesALargeBodyAsItDoesASmallOne(method: String, path: String) async throws {
        try await TestGateway.run { gateway in
            let small = try await gateway.call(method, path, #"{"x":[0]}"#)
            #expect(try await gateway.call(method, path, #"{"x":\#(Self.manyValues)}"#).json == small.json)
            #expect(try await gateway.call(method, path, #"{"x":\#(Self.manyValues)"#).text("code") == "invalid_json")
        }
    }
}
