import Basics
import EventLoop
import HTTP
import JSON
import Model
import Testing

@Loop
struct AccountabilityTests {
    private let senderKey = "sender-key-0123456789"

    @Test func aPausedAppAcceptsAndSendsNothingUntilItIsResumed() async throws {
        try await TestGateway.run { gateway in
            #expect(try await gateway.call("POST", "pause", key: senderKey).status == 403)
            #expect(try await gateway.call("POST", "pause")["paused"] == .bool(true))
            let sent = try await gateway.enqueue()
            let elsewhere = #"{"to":{"tokens":["\#(token(2))"]},"body":"Hi"}"#
            #expect(try await gateway.call("POST", "/v1/apps/other/notifications?wait=30", elsewhere).status == 200)
            #expect(try await gateway.call("GET", "notifications/" + sent.id)["counts/queued"] == .integer(1))
            #expect(
                try await gateway.call("GET", "deliveries?status=queued").text("items/0/hint")?.contains("paused")
                    == true)
            try await gateway.call("POST", "resume")
            #expect(try await sent.finished()["counts/accepted"] == .integer(1))
            let entry = try await gateway.call("GET", "/v1/audit?action=app.pause&key=admin")
            #expect(entry["items"]?.elements?.count == 1 && entry.text("items/0/address") == "127.0.0.1")
        }
    }

    @Test func anExportNamesNobodyElseAndIsWholeOverManyPages() async throws {
        try await TestGateway.run { gateway in
            try await gateway.register(1, #""user":"anna""#)
            let other = try #require(await gateway.register(2, #""user":"ben""#).text("id"))
            let item = #"{"to":{"users":["anna"]},"title":"Hi"}"#
            try await gateway.call(
                "POST", "notifications/batch",
                #"{"notifications":[\#(Array(repeating: item, count: 250).joined(separator: ","))]}"#)
            try await gateway.poll("/v1/apps/shop") { $0["queued"] == .integer(0) }
            try await gateway.send(
                to: #"{"users":["anna","ben"],"devices":["\#(other)"],"tokens":["\#(token(2))"]}"#,
                #""body":"Hi","where":{"users":["anna","ben"],"not":{"devices":["\#(other)"]}}"#)
            let export = try await gateway.call("GET", "users/anna/export")
            #expect(["devices", "deliveries", "notifications"].map { export[$0]?.elements?.count } == [1, 251, 251])
            #expect(!export.body.holds("ben") && !export.body.holds(other) && !export.body.holds(token(2)))
            #expect(try await gateway.call("GET", "users/nobody/export")["devices"] == .array([]))
        }
    }

    @Test func aDeviceThatChangesHandsLeavesEachOwnerHerOwnMessages() async throws {
        try await TestGateway.run { gateway in
            let device = try #require(await gateway.register(1, #""user":"anna""#).text("id"))
            let toDevice = #"{"devices":["\#(device)"]}"#
            try await gateway.send(to: toDevice, #""title":"First secret""#)
            try await gateway.send(to: #"{"tokens":["\#(token(1))"]}"#, #""title":"Second secret""#)
            let unsent = try await gateway.enqueue(to: toDevice, #""title":"Unsent","delay":600"#)
            try await gateway.call("POST", "notifications/\(unsent.id)/cancel")
            try await gateway.register(1, #""user":"ben""#)
            try await gateway.send(to: toDevice, #""title":"For the new owner""#)
            try await gateway.call(
                "POST", "schedules", #"{"every":600,"notification":{"to":{"users":["anna","ben"]},"title":"Daily"}}"#)

            func titles(in path: String, list: String) async throws -> [String?] {
                try await gateway.call("GET", path)[list]?.elements?.map { $0["title"]?.string } ?? []
            }
            #expect(
                try await titles(in: "users/anna/export", list: "notifications") == [
                    "Unsent", "Second secret", "First secret",
                ])
            #expect(try await titles(in: "users/ben/export", list: "notifications") == ["For the new owner"])
            #expect(
                try await gateway.call("GET", "users/ben/export")["schedules/0/notification/to/users"]
                    == .array(["ben"]))

            try await gateway.call("DELETE", "users/anna")
            #expect(try await titles(in: "notifications", list: "items") == ["For the new owner", nil, nil, nil])
            try await gateway.call("GET", "users/anna/export")
            #expect(try await !gateway.call("GET", "/v1/audit").body.holds("anna"))
        }
    }

    @Test func aTextGoesWithTheLastOfThoseWhomItNamed() async throws {
        try await TestGateway.run { gateway in
            let device = try #require(await gateway.register(1, #""user":"anna""#).text("id"))
            try await gateway.send(to: #"{"devices":["\#(device)"],"users":["ben"]}"#, #""title":"For both""#)
            for (user, title) in [("anna", "For both"), ("ben", nil)] {
                try await gateway.call("DELETE", "users/" + user)
                #expect(try await gateway.call("GET", "notifications").text("items/0/title") == title)
            }
        }
    }

    @Test func aBackendReportsAReceiptByItsDeviceAndAClientCannot() async throws {
        try await TestGateway.run { gateway in
            let device = try #require(await gateway.register(1).text("id"))
            let id = try #require(await gateway.send().text("id"))
            let receipt = #"{"device_id":"\#(device)","notification_id":"\#(id)","event":"opened"}"#
            #expect(try await gateway.call("POST", "receipts", receipt, key: TestGateway.clientKey).status == 403)
            #expect(try await gateway.call("POST", "/v1/apps/other/receipts", receipt).status == 204)
            #expect(try await gateway.call("GET", "notifications/" + id)["receipts/opened"] == .integer(0))
            #expect(try await gateway.call("POST", "receipts", receipt).status == 204)
            #expect(try await gateway.call("GET", "notifications/" + id)["receipts/opened"] == .integer(1))
        }
    }

    @Test func listsShowTheWordsOfAWholePayloadToo() async throws {
        try await TestGateway.run { gateway in
            let sent = try await gateway.send(
                to: #"{"tokens":["\#(token(1))"]}"#,
                #""label":"a","apns":{"payload":{"aps":{"alert":{"title":"T","body":"B"}}}}"#)
            #expect(sent.text("deliveries/0/title") == "T" && sent.text("deliveries/0/label") == "a")
            #expect(try await gateway.call("GET", "notifications").text("items/0/body") == "B")
            #expect(try await gateway.call("GET", "notifications?user=anna").status == 422)
            #expect(try await gateway.call("GET", "devices/summary")["total"] == .integer(0))
            #expect(try await gateway.call("GET", "/v1/key", key: senderKey)["apps"] == .array(["shop"]))
        }
    }

    @Test(arguments: [
        ("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", true),
        ("01-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00-more", true),
        ("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01-more", false),
        ("ff-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", false),
        ("00-0AF7651916CD43DD8448EB211C80319C-b7ad6b7169203331-01", false),
        ("00-00000000000000000000000000000000-b7ad6b7169203331-01", false),
        ("00-0af7651916cd43dd8448eb211c80319c-0000000000000000-01", false), ("", false),
    ])
    func onlyAWellFormedTraceparentCounts(header: String, isValid: Bool) {
        #expect(Trace(header: header)?.id == (isValid ? "0af7651916cd43dd8448eb211c80319c" : nil))
    }
}
