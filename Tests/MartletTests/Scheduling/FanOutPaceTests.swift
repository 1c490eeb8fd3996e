import Basics
import EventLoop
import Model
import Testing

@testable import Engine

struct FanOutPaceTests {
    private let fanOut = FanOut(notification: NotificationID(number: 1), app: 1, flow: .request(1))
    private let ready = FanOutPace.RouteState(provider: .apns, room: 500)
    private let behind = FanOutPace.RouteState(provider: .fcm, room: 500, hasOwnBacklog: true)

    @Test func aProviderWaitsForAnotherOnlyForAMoment() {
        var reading = FanOutReading(fanOut, limit: 500)
        reading.lagging = [.fcm]
        #expect(FanOutPace.decide(fanOut, on: [ready, behind], heldUpFor: .milliseconds(49)) == .heldUp)
        #expect(FanOutPace.decide(fanOut, on: [ready, behind], heldUpFor: .milliseconds(50)) == .read(reading))
    }

    @Test func eachHalfOfAForkGoesByItsOwnProviders() {
        var (apple, google) = (fanOut, fanOut)
        (apple.excluded, google.excluded) = ([.fcm], [.apns])
        #expect(
            FanOutPace.decide(apple, on: [ready, behind], heldUpFor: .zero) == .read(FanOutReading(apple, limit: 500)))
        #expect(FanOutPace.decide(google, on: [ready, behind], heldUpFor: .hours(1)) == .wait)
    }

    @Test func aProviderThatIsDownHoldsUpNobody() {
        var down = behind
        down.isWorking = false
        var reading = FanOutReading(fanOut, limit: 500)
        reading.down = [.fcm]
        #expect(FanOutPace.decide(fanOut, on: [ready, down], heldUpFor: .zero) == .read(reading))
    }
}

@Loop
struct ForkContractTests {
    private func mixedAudience(_ kind: StoreKind, maxQueued: Int = 1_000_000) async throws -> TestEngine {
        let test = try await TestEngine(kind)
        try await test.engine.configure([
            AppProfile(name: "shop", environments: [.apns: [.production], .fcm: [.production]], maxQueued: maxQueued)
        ])
        let rows = try (0..<300).map { number in
            let fields =
                number.isMultiple(of: 2)
                ? #""token":"\#(token(number))""# : #""token":"droid:APA91b\#(token(number))","provider":"fcm""#
            return ImportedDevice(
                fields: try Registration(
                    reading: json(#"{\#(fields),"topics":["a","b"]}"#), userToken: Name.init(reading:)))
        }
        _ = try await test.engine.add(rows, to: ImportProgress(overwrites: false, isDryRun: false), app: "shop")
        return test
    }

    private func read(
        _ test: TestEngine, without provider: ProviderKind?, _ edit: (inout FanOutReading) -> Void = { _ in }
    )
        async throws
    {
        let fanOuts = try await test.survey().fanOuts.keys
        let fanOut = try #require(fanOuts.first { provider.map($0.excluded.contains) ?? $0.excluded.isEmpty })
        var reading = FanOutReading(fanOut, limit: 100)
        edit(&reading)
        try await test.run(in: .bulk) { $0.reading = reading }
    }

    private func queued(_ test: TestEngine) async throws -> [Int] {
        let deliveries = try await test.deliveries { $0.status = .queued }
        #expect(Set(deliveries.map(\.device)).count == deliveries.count)
        return [ProviderKind.apns, .fcm].map { provider in deliveries.count { $0.provider == provider } }
    }

    @Test(arguments: StoreKind.allCases, [#"{"all":true}"#, #"{"topics":["a"]}"#, #"{"topics":["a","b"]}"#])
    func aLaggingProviderGoesOnFromWhereItWasLeft(kind: StoreKind, audience: String) async throws {
        let test = try await mixedAudience(kind)
        let sent = try await test.send(to: audience)
        try await read(test, without: nil)
        let first = try await queued(test)
        try await read(test, without: nil) { $0.lagging = [.fcm] }
        while try await test.survey().fanOuts.count > 1 { try await read(test, without: .fcm) }
        #expect(try await queued(test) == [150, first[1]] && first[1] < 150)

        while try await test.readFanOuts() {}
        #expect(try await queued(test) == [150, 150])
        #expect(try await test.notification(sent).reading.openParts == 0)
    }

    @Test(arguments: StoreKind.allCases)
    func aProviderThatIsDownIsLeftBehindOnceItHasFilledTheShare(kind: StoreKind) async throws {
        let test = try await mixedAudience(kind, maxQueued: 100)
        try await test.send(to: #"{"all":true}"#)
        var sent = 0
        for _ in 0..<40 {
            let hasForked = try await test.survey().fanOuts.keys.allSatisfy { !$0.excluded.isEmpty }
            if hasForked, try await test.survey().fanOuts.count == 1 { break }
            try await read(test, without: hasForked ? .fcm : nil) { $0.down = hasForked ? [] : [.fcm] }
            let pushes = try await test.claim(.bulk)
            try await test.settle(pushes, .bulk)
            sent += pushes.count
        }
        #expect(try await queued(test)[1] <= 50 && sent == 150)
    }
}
