import Basics
import Testing

@testable import HTTP

/// The window against model servers, a millisecond at a time, with a sender that always has more to send.
struct RequestWindowTests {
    private struct Model {
        var window = RequestWindow()
        var now = 0
        var inFlight = 0
        private var due: [Int: [RequestWindow.Ticket]] = [:]
        private var busyUntil = 0
        private var sent = 0

        /// The server spends `service` milliseconds on each request, one after another, and the n-th answer then takes
        /// `distance(n)` to arrive. Returns the latency of each answer.
        @discardableResult
        mutating func run(for length: Int, service: Int = 0, streams: Int = 2000, distance: (Int) -> Int) -> [Int] {
            var latencies: [Int] = []
            for _ in 0..<length {
                now += 1
                for ticket in due.removeValue(forKey: now) ?? [] {
                    window.answered(ticket, inFlight: inFlight, now: .milliseconds(now))
                    inFlight -= 1
                    latencies.append(now - ticket.sentAt.milliseconds)
                }
                while inFlight < min(streams, window.limit) {
                    inFlight += 1
                    sent += 1
                    busyUntil = max(busyUntil, now) + service
                    let ticket = window.sent(inFlight: inFlight, now: .milliseconds(now))
                    due[busyUntil + distance(sent), default: []].append(ticket)
                }
            }
            return latencies
        }
    }

    @Test(arguments: [5, 50, 300, 2000])
    func aDistantServerHasEveryStreamAfterFiveRoundTrips(distance: Int) {
        var model = Model()
        model.run(for: 5 * distance) { _ in distance }
        #expect(model.inFlight == 2000)
        #expect(model.run(for: 20 * distance) { _ in distance }.count == 20 * 2000)
    }

    @Test(arguments: [(service: 1, longest: 500), (service: 5, longest: 600), (service: 100, longest: 6000)])
    func aSlowServerIsKeptBusyWithAShortLine(service: Int, longest: Int) throws {
        var model = Model()
        model.run(for: 400 * service + 2000, service: service) { _ in 10 }
        let latencies = model.run(for: 60_000, service: service) { _ in 10 }
        #expect(latencies.count == 60_000 / service)
        #expect(try #require(latencies.max()) <= longest)
    }

    @Test func aServerThatSlowsDownHasAShortLineOnceTheLongOneHasGone() throws {
        var model = Model()
        model.run(for: 1000) { _ in 20 }
        model.run(for: 12_000, service: 5) { _ in 20 }
        #expect(try #require(model.run(for: 10_000, service: 5) { _ in 20 }.max()) <= 600)
    }

    @Test func aServerThatSpeedsUpHasEveryStreamWithinASecond() {
        var model = Model()
        model.run(for: 10_000, service: 5) { _ in 50 }
        model.run(for: 1000) { _ in 50 }
        #expect(model.inFlight == 2000)
    }

    @Test(arguments: [150, 230, 400, 1000])
    func aServerThatMovesAwayGetsEveryStreamBack(distance: Int) {
        var model = Model()
        model.run(for: 500) { _ in 20 }
        model.run(for: 30 * distance) { _ in distance }
        #expect(model.run(for: 10 * distance) { _ in distance }.count == 10 * 2000)
    }

    @Test func aFewVerySlowAnswersShrinkNothing() {
        var model = Model()
        model.run(for: 10_000) { $0.isMultiple(of: 10) ? 3000 : 20 }
        #expect(model.inFlight == 2000)
    }

    @Test(arguments: 1...6, [500, 2000])
    func veryQuickAnswersDoNotMakeADistantServerLookSlow(quickInTen: Int, distance: Int) {
        var model = Model()
        model.run(for: 30 * distance) { $0 % 10 < quickInTen ? 5 : distance }
        #expect(model.inFlight == 2000)
    }

    @Test func aWindowThatIsNotUsedDoesNotGrow() {
        var model = Model()
        model.run(for: 5000, streams: 10) { _ in 5 }
        #expect(model.window.limit == RequestWindow().limit)
    }
}
