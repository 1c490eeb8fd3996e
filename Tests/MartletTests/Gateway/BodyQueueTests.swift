import EventLoop
import Glibc
import JSON
import Testing

@testable import API

@Loop
struct BodyQueueTests {
    /// Notes the thread that frees it.
    final class Witness: Sendable {
        let freed: @Sendable (pthread_t) -> Void

        init(freed: @escaping @Sendable (pthread_t) -> Void) { self.freed = freed }
        deinit { freed(pthread_self()) }
    }

    @Loop
    final class Journal { var lines: [String] = [] }

    /// It takes about 3,000 bytes once it has been read, and counts as 67,000 until then.
    let body = JSON.string(String(repeating: "x", count: 1000)).bytes

    @Test func readingHappensOffTheLoop() async throws {
        let reader = try await BodyQueue(name: "test", memoryLimit: 1).read(body, { _ in pthread_self() }, use: { $0 })
        #expect(reader != pthread_self())
    }

    @Test func theValueIsFreedOffTheLoop() async throws {
        let (threads, freed) = AsyncStream.makeStream(of: pthread_t.self)
        try await BodyQueue(name: "test", memoryLimit: 1).read(
            body, { _ in Witness { freed.yield($0) } }, use: { _ in })
        var iterator = threads.makeAsyncIterator()
        let thread = await iterator.next(isolation: Loop.shared)
        #expect(thread != pthread_self())
    }

    @Test(arguments: [(1000, ["first ends", "second starts"]), (10_000, ["second starts", "first ends"])])
    func aBodyWaitsOnlyWhileThoseInUseFillTheLimit(limit: Int, order: [String]) async throws {
        let queue = BodyQueue(name: "test", memoryLimit: limit)
        let journal = Journal()
        let firstStarted = Signal()
        let firstMayEnd = Signal()
        let first = Task {
            try await queue.read(body, { _ in }) {
                firstStarted.raise()
                await firstMayEnd.wait()
                journal.lines.append("first ends")
            }
        }
        await firstStarted.wait()
        let second = Task { try await queue.read(body, { _ in }, use: { journal.lines.append("second starts") }) }
        if order.first == "second starts" {
            try await second.value
        } else {
            // As many round trips as the second would need, if it had room.
            let other = BodyQueue(name: "other", memoryLimit: limit)
            for _ in 0..<10 { try await other.read(body, { _ in }, use: {}) }
        }
        firstMayEnd.raise()
        try await first.value
        try await second.value
        #expect(journal.lines == order)
    }

    @Test func aFailureGivesItsRoomBack() async throws {
        let queue = BodyQueue(name: "test", memoryLimit: 1)
        await #expect(throws: JSONSyntaxError.self) { try await queue.read([.max], { _ in }, use: {}) }
        await #expect(throws: InputProblem.self) { try await queue.read(body, { try $0.readBool() }, use: { _ in }) }
        await #expect(throws: InputProblem.self) {
            try await queue.read(body, { _ in }, use: { throw InputProblem("is wrong.") })
        }
        #expect(try await queue.read(body, { $0.string?.count }, use: { $0 }) == 1000)
    }
}
