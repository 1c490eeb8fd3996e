import EventLoop
import Foundation
import Testing

@testable import MartletClient

/// An app acts at random against a real gateway, while requests and answers are lost and the app is killed. Whenever
/// the network then works, the gateway must come to what the app last asked for.
@Loop
struct RegistrarSimulationTests {
    @Test(arguments: 1...(ProcessInfo.processInfo.environment["MARTLET_CLIENT_SEEDS"].flatMap(Int.init) ?? 8))
    func theGatewayComesToWhatTheAppAskedFor(seed: Int) async throws {
        try await TestGateway.run(
            top: "limits: {client_rate: 100000}", app: "client_topics: [news], purposes: {offers: {}}"
        ) { gateway in
            let simulation = AppSimulation(phone: try TestPhone(gateway), seed: seed)
            try await simulation.start()
            for _ in 0..<15 { try await simulation.playRound() }
        }
    }
}

@Loop
private final class AppSimulation {
    private let phone: TestPhone
    private var random: SeededRandom
    private var history: [String] = []
    private var counter: Int = 1

    // What the app has asked for.
    private var tokens: [TokenKind: Int] = [.app: 1]
    private var user: String?
    private var hasOptedOut: Bool = false
    /// The secrets that were known before the present user signed in.
    private var staleSecrets: Set<String> = []

    init(phone: TestPhone, seed: Int) {
        self.phone = phone
        random = SeededRandom(seed: seed)
    }

    /// The first guest turns offers off. Nobody turns them on, so they must stay off through all that follows.
    func start() async throws {
        try await phone.app.register(tokenData(1))
        try await phone.app.setPreferences(["offers": false])
    }

    func playRound() async throws {
        for _ in 0...random.below(5) {
            let fates: [TestPhone.Fate] = [.answered, .answered, .answered, .requestLost, .answerLost, .throttled]
            phone.fate = { [unowned self] call in
                let fate = fates[random.below(fates.count)]
                history.append(
                    "  \(call.path) \(call.body.installation.prefix(4)) \(call.body.token?.suffix(2) ?? "") \(fate)")
                return fate
            }
            // The first write saves the app's change. Any later one may be the last before a kill.
            let isKilled = random.below(3) == 0
            if isKilled { phone.storage.writesLeft.use { [writes = 1 + random.below(6)] in $0 = writes } }
            do { try await act() } catch is TestPhone.Storage.Killed {
                history.append("  killed")
            } catch let refusal as GatewayError {
                #expect(["invalid_user_token", "topic_not_allowed"].contains(refusal.code), story)
            }
            if isKilled { phone.quit() }
        }
        phone.quit()
        do { try await phone.app.synchronize() } catch let refusal as GatewayError {
            #expect(["invalid_user_token", "topic_not_allowed"].contains(refusal.code), story)
        }
        try #require(try await phone.app.synchronize() == .unchanged, story)
        try await check()
    }

    private var story: Comment { Comment(rawValue: history.joined(separator: "\n")) }

    private func act() async throws {
        counter += 1
        let name = ["ana", "bob"][random.below(2)]
        switch random.below(9) {
        case 0, 1:
            history.append("sign in \(name)")
            if user != name { staleSecrets = phone.secrets }
            user = name
            try await phone.signIn(name, lifetime: 600 + Double(counter) * 10)
        case 2:
            history.append("sign in with an expired token")
            user = nil
            try await phone.signIn("eve", lifetime: -600)
        case 3:
            history.append("sign out")
            user = nil
            try await phone.app.signOut()
        case 4, 5:
            let kind: TokenKind = random.below(2) == 0 ? .app : .voip
            history.append("token \(counter) for \(kind.word)")
            tokens[kind] = counter
            try await phone.app.register(tokenData(counter), kind: kind)
        case 6:
            history.append("unregister voip")
            tokens[.voip] = nil
            try await phone.app.unregister(.voip)
        case 7:
            hasOptedOut.toggle()
            history.append("opted out: \(hasOptedOut)")
            try await phone.app.update { [hasOptedOut] in $0.optedOut = hasOptedOut }
        default:
            let topic = ["news", "staff"][random.below(2)]
            history.append("join \(topic)")
            try await phone.app.update { $0.topics = [topic] }
        }
    }

    private func check() async throws {
        if user != nil { for secret in staleSecrets.sorted() { try await phone.misuse(secret) } }
        try #require(try await phone.devices("token").sorted() == tokens.values.map(token).sorted(), story)
        try #require(try await Set(phone.devices("user")) == [user ?? "null"], story)
        try #require(try await Set(phone.devices("opted_out")) == ["\(hasOptedOut)"], story)
        try #require(try await !phone.isOn("offers"), story)
        try #require(try StateStore(phone.storage, for: phone.client).secrets().count == 1, story)
        history.append("checked")
    }
}
