import Basics
import Engine
import EventLoop
import Model
import Testing

@Loop
struct DeviceContractTests {
    private func topics(_ device: Device?) -> [String] { device?.interests.topics.keys.sorted().map(\.text) ?? [] }

    @Test(arguments: StoreKind.allCases)
    func aFieldLeftOutKeepsItsValueAcrossARestart(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let first = try await test.register(
            1, #""user":7,"topics":["a"],"tags":{"n":1},"locale":"fr","kind":"voip","environment":"sandbox""#)
        try await test.restart()
        #expect(try await test.register(1) == first)
        #expect(try await test.device(1, app: "other") == nil)
    }

    @Test(arguments: StoreKind.allCases)
    func idsAreNeverUsedAgain(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let first = try await test.register(1)
        #expect(try await !test.engine.delete(first.id, app: "other"))
        #expect(try await test.engine.delete(first.id, app: "shop"))
        try await test.restart()
        #expect(try await test.register(1).id != first.id)
    }

    @Test(arguments: StoreKind.allCases)
    func interestsSurviveAFirstSignInButNotAChangeOfUser(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(1, #""topics":["a"],"tags":{"n":"1"}"#)
        #expect(topics(try await test.register(1, #""user":"first""#)) == ["a"])
        let passedOn = try await test.register(1, #""user":"second","topics":["b"]"#)
        #expect(topics(passedOn) == ["b"] && passedOn.interests.tags.isEmpty)
        #expect(try await test.send(to: #"{"topics":["a"]}"#).counts.total == 0)
    }

    @Test(arguments: StoreKind.allCases)
    func anInstallationsTokensShareOneUser(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(1, #"\#(installation("i")),"user":"first""#)
        #expect(try await test.register(2, #"\#(installation("i")),"kind":"voip""#).user?.text == "first")
        try await test.register(2, #"\#(installation("i")),"user":"second""#)
        #expect(try await test.device(1)?.user?.text == "second")

        let selection = { DeviceSelection(token: DeviceToken(stored: token(1)), user: Name(stored: $0)) }
        try await test.engine.signOut(selection("first"), app: "shop")
        #expect(try await test.device(2)?.user != nil)
        try await test.engine.signOut(selection("second"), app: "shop")
        #expect(try await test.devices { _ in }.map(\.user) == [nil, nil])
    }

    @Test(arguments: StoreKind.allCases)
    func aClientChangesOnlyWhatIsItsOwn(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(1, #"\#(installation("i")),"user":"u","topics":["vip"],"tags":{"plan":"free"}"#)
        try await test.register(1, #"\#(installation("i")),"topics":["a"]"#, from: .client)
        let device = try await test.register(
            1, #"\#(installation("i")),"topics":["b"],"tags":{"plan":"pro"}"#, from: .client)
        #expect(topics(device) == ["b", "vip"] && device.interests.tags.values.map(\.value) == ["free"])
        await #expect(throws: DeviceRefusal.tokenInUse) {
            try await test.register(1, #"\#(installation("j"))"#, from: .client)
        }
        #expect(try await test.register(1, #"\#(installation("j")),"user_token":"v""#, from: .client).user?.text == "v")
    }

    @Test(arguments: StoreKind.allCases)
    func aRefusedWriteLeavesItsNeighboursInTheCommitAlone(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        let full = try await test.register(1, #""topics":\#(list((0..<1000).map(String.init)))"#)
        let patch = try DevicePatch(reading: json(#"{"add_topics":["more"],"locale":"fr"}"#))
        let refused = Task { try await test.engine.patch(full.id, with: patch, app: "shop") }
        try await test.register(many: 2..<5)
        await #expect(throws: (any Error).self) { try await refused.value }
        #expect(try await test.device(1) == full)
        #expect(try await test.devices { _ in }.count == 4)
    }

    @Test(arguments: StoreKind.allCases)
    func filtersCombineAndPageNewestFirst(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        for number in 0..<12 {
            try await test.register(
                number, #""user":"u\#(number % 2)","topics":["t\#(number % 3)"],"tags":{"n":\#(number % 4)}"#)
        }
        func found(_ filter: (inout DeviceQuery) -> Void) async throws -> [String] {
            try await test.devices(filter).map(\.token.text)
        }
        #expect(try await found { _ in } == (0..<12).reversed().map(token))
        #expect(try await found { $0.topic = Name(stored: "t0") } == [9, 6, 3, 0].map(token))
        #expect(
            try await found { ($0.user, $0.topic) = (Name(stored: "u1"), Name(stored: "t0")) } == [9, 3].map(token))
        #expect(try await found { $0.tags = [(Name(stored: "n"), "2")] } == [10, 6, 2].map(token))
    }

    @Test(arguments: StoreKind.allCases)
    func retiringYieldsToALaterRegistrationAndCanBeUndone(kind: StoreKind) async throws {
        let test = try await TestEngine(kind)
        try await test.register(many: 0..<2)
        try await test.send(to: #"{"all":true}"#)
        let pushes = try await test.claim()
        let asOf = test.clock.now
        test.clock.advance(by: .milliseconds(1))
        try await test.register(1)
        try await test.settle(
            pushes, .small, .finished(.failed, in: .production), report: Report(reason: "Unregistered"),
            deviceUpdate: .retire(asOf: asOf))
        #expect(try await test.devices { $0.reason = "Unregistered" }.map(\.token.text) == [token(0)])
        #expect(try await test.devices { $0.retiredSince = asOf + .seconds(1) }.isEmpty)
        #expect(try await test.engine.restore(reason: "BadDeviceToken", retiredSince: nil, app: "shop") == 0)
        #expect(try await test.engine.restore(reason: nil, retiredSince: asOf, app: "shop") == 1)
    }
}
