import Basics
import Model
import Testing

@testable import Engine

struct QuotaThrottleTests {
    private var throttle = QuotaThrottle()
    private let refusal = Answer.Verdict.overQuota(wait: .seconds(30))

    private mutating func answer(_ verdict: Answer.Verdict, device: Int, at now: TimeSpan = .zero) {
        throttle.answered(verdict, for: DeviceToken(stored: token(device)), now: now) {
            ProviderError(reason: "QUOTA_EXCEEDED", hint: "")
        }
    }

    @Test mutating func oneDevicesRefusalsHoldNothing() {
        for _ in 0..<1000 { answer(refusal, device: 1) }
        #expect(throttle.allowance(now: .zero) == .max)
    }

    @Test mutating func scatteredRefusalsAmongAcceptancesHoldNothing() {
        for device in 0..<10_000 { answer(device.isMultiple(of: 10) ? refusal : .accepted, device: device) }
        #expect(throttle.allowance(now: .zero) == .max)
    }

    @Test mutating func refusalsMinutesApartHoldNothing() {
        for device in 0..<100 { answer(refusal, device: device, at: .seconds(10 * device)) }
        #expect(throttle.allowance(now: .seconds(990)) == .max)
    }

    @Test mutating func theProvidersWordIsEnough() {
        answer(.overQuota(wait: .hours(1), isRoutes: true), device: 1)
        #expect(throttle.nextAllowance(now: .zero) == .minutes(5))
    }

    @Test mutating func manyDevicesHoldTheRouteWhichThenRampsUp() {
        for device in 0..<20 { answer(refusal, device: device) }
        // Late answers to what had already left do not lengthen the wait.
        for device in 20..<100 { answer(refusal, device: device, at: .seconds(5)) }
        #expect(throttle.trouble(now: .seconds(29))?.reason == "QUOTA_EXCEEDED")
        #expect(throttle.nextAllowance(now: .seconds(29)) == .seconds(30))
        #expect(throttle.trouble(now: .seconds(30)) == nil)

        var now = TimeSpan.seconds(30)
        var sentInSecond: [Int: Int] = [:]
        while now < .seconds(90) {
            throttle.sending(now: now)
            sentInSecond[now.wholeSeconds - 30, default: 0] += 1
            now = throttle.nextAllowance(now: now) ?? now
        }
        #expect([0, 5, 6, 30, 59].map { sentInSecond[$0] } == [50, 50, 100, 1600, 25_600])
        #expect(throttle.allowance(now: now) == .max)
    }
}
