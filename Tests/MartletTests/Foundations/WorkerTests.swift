import Basics
import EventLoop
import Glibc
import Testing

@testable import Networking

@Loop
struct WorkerTests {
    @Test func workRunsAndFinishesInOrder() async throws {
        let worker = Worker(name: "test")
        let done = Signal()
        var finished: [Int] = []
        for number in 0..<1000 { worker.start({ number }, then: { finished.append($0) }) }
        worker.start({}, then: { done.raise() })
        await done.wait()
        #expect(finished == Array(0..<1000))
    }

    @Test func runThrowsWhatItsWorkThrows() async {
        await #expect(throws: SystemError.self) { try await Worker(name: "test").run { throw SystemError(code: EIO) } }
    }

    @Test func workersThatBlockHoldUpNoOther() async throws {
        let arrived = Monitor(0)
        let tasks = (0..<100).map { _ in
            Task {
                try await Worker(name: "test").run {
                    arrived.update { $0 += 1 }
                    return arrived.wait(atMost: .minutes(1)) { $0 == 100 }
                }
            }
        }
        for task in tasks { #expect(try await task.value) }
    }

    @Test func aReleasedWorkerFinishesItsWorkAndThenItsThreadEnds() async throws {
        let gate = Gate()
        let thread = await withCheckedContinuation { continuation in
            do {
                let worker = Worker(name: "test")
                worker.start({ gate.wait() }, then: { _ in })
                worker.start({ Self.threadFolder() }, then: { continuation.resume(returning: $0) })
            }
            gate.open()
        }
        try #require(thread.contains("/task/"))
        let deadline = SystemClock().uptime + .minutes(1)
        while Files.exists(thread), SystemClock().uptime < deadline { await Task.yield() }
        #expect(!Files.exists(thread))
    }

    private nonisolated static func threadFolder() -> String {
        guard let path = realpath("/proc/thread-self", nil) else { return "" }
        defer { free(path) }
        return String(cString: path)
    }
}

@Loop
struct ResolverTests {
    private let gate = Gate()
    private let lookedUp = Monitor<[String]>([])
    private let resolver: Resolver

    init() {
        resolver = Resolver(limit: 2) { [gate, lookedUp] host in
            lookedUp.update { $0.append(host) }
            if host.hasPrefix("slow") { gate.wait() }
            return .success([.loopback])
        }
    }

    private func resolve(_ host: String) async -> Result<[SocketAddress], NetworkError> {
        await withCheckedContinuation { continuation in
            resolver.resolve(HostAndPort(host: host, port: 1)) { continuation.resume(returning: $0) }
        }
    }

    @Test func aSlowNameHoldsUpNoOther() async throws {
        defer { gate.open() }
        var isSlowNameKnown = false
        resolver.resolve(HostAndPort(host: "slow.test", port: 1)) { _ in isSlowNameKnown = true }
        #expect(try await resolve("quick.test").get() == [SocketAddress(ip: .loopback, port: 1)])
        #expect(!isSlowNameKnown)
    }

    @Test func callersShareALookUpAndKeepTheirPorts() async {
        var ports: [UInt16?] = []
        for port: UInt16 in 1...50 {
            resolver.resolve(HostAndPort(host: "quick.test", port: port)) { ports.append(try? $0.get().first?.port) }
        }
        _ = await resolve("quick.test")
        #expect(ports == Array(1...50))
        #expect(lookedUp.update { $0 } == ["quick.test"])
    }

    @Test func anAnswerIsNotKept() async {
        for _ in 0..<2 { _ = await resolve("quick.test") }
        #expect(lookedUp.update { $0.count } == 2)
    }

    @Test func aNamePastTheLimitIsRefused() async {
        defer { gate.open() }
        for host in ["slow1.test", "slow2.test"] { resolver.resolve(HostAndPort(host: host, port: 1)) { _ in } }
        let refusal = NetworkError(.nameLookup, "cannot look up quick.test: 2 other names are being looked up")
        #expect(await resolve("quick.test") == .failure(refusal))
    }
}
