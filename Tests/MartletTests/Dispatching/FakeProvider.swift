import APNs
import Basics
import Engine
import EventLoop
import Model

/// A provider whose pushes stay under way until the test answers them.
@Loop
final class FakeProvider: Provider {
    nonisolated let kind = ProviderKind.apns
    nonisolated let environments: [Environment]
    private(set) var links: [Environment: FakeLink] = [:]
    var onSend: @Loop (Push) -> Void = { _ in }

    init(environments: [Environment] = Environment.allCases) { self.environments = environments }

    nonisolated func render(_ message: Message, in context: RenderContext) -> Rendering {
        Rendering(headers: [], payload: [])
    }
    nonisolated func hint(reason: String, status: Int?) -> String { "About \(reason)." }
    nonisolated func makeFallback(from environment: Environment) -> (any Fallback)? {
        EnvironmentFallback(from: environment, among: environments)
    }

    nonisolated func trouble(_ answer: Answer, in environment: Environment) -> ProviderError {
        ProviderError(answer, in: environment, hint: hint(reason: answer.reason ?? "", status: answer.status))
    }

    func checkCredential(in environment: Environment) async -> ProviderError? { nil }

    func makeLink(to environment: Environment) -> (any Link)? {
        links[environment] =
            environments.contains(environment) ? FakeLink { [weak self] in self?.onSend($0) } : nil
        return links[environment]
    }
}

@Loop
final class FakeLink: Link {
    var changed: @Loop () -> Void = {}
    var streams = 4 { didSet { changed() } }
    var outage: ProviderError? { didSet { changed() } }
    private(set) var flying: [(push: Push, completion: @Loop (Answer) -> Void)] = []
    private let onSend: @Loop (Push) -> Void

    init(onSend: @escaping @Loop (Push) -> Void) { self.onSend = onSend }

    var capacity: Int { outage == nil ? streams : 0 }
    var room: Int { max(0, capacity - flying.count) }

    func grow() {}
    func close() {}

    func send(_ push: Push, completion: @escaping @Loop (Answer) -> Void) {
        flying.append((push, completion))
        onSend(push)
    }

    func answer(at index: Int = 0, _ answer: Answer) { flying.remove(at: index).completion(answer) }

    func answerAll(_ verdict: Answer.Verdict, reason: String? = nil, status: Int? = nil) {
        while !flying.isEmpty { answer(Answer(verdict, reason: reason, status: status)) }
    }
}

/// Stands between a dispatcher and the engine, to see when it is at rest and to make rounds fail.
@Loop
final class WatchedEngine: WorkSource {
    var isFailing = false
    var isStreaming = false
    var beforeRound: (@Loop () async -> Void)?
    private var engine: Engine?
    private(set) var roundsBegun = 0
    private var roundsUnderWay = 0
    private var roundEnded: Signal?

    init(_ engine: Engine) { self.engine = engine }

    var appIDs: [String: AppID] { engine?.appIDs ?? [:] }

    func observe(_ observer: @escaping @Loop (Changes) -> Void) { engine?.observe(observer) }
    func offerRoom(_ provider: @escaping @Loop (AppID) -> [(lane: Lane, room: Int)]) { engine?.offerRoom(provider) }

    /// A dispatcher that is never stopped would keep the engine, and its threads, until the tests end.
    func abandon() { engine = nil }

    func run(_ chore: Chore, then end: @escaping @Loop (Bool) -> Void) {
        roundsBegun += 1
        guard !isFailing, let engine else { return end(false) }
        roundsUnderWay += 1
        roundEnded = roundEnded ?? Signal()
        Task {
            await beforeRound?()
            engine.run(chore) { [self] isCommitted in
                end(isCommitted)
                roundsUnderWay -= 1
                if roundsUnderWay == 0 { roundEnded.take()?.raise() }
            }
        }
    }

    /// Returns when the dispatcher has done all that it can without time or answers.
    func rest() async {
        var seen = -1
        while seen != roundsBegun {
            seen = roundsBegun
            await roundEnded?.wait()
            for _ in 0..<3 { await Task.yield() }
        }
    }
}
