import Basics
import Engine
import EventLoop
import Model
import Testing

/// The real dispatcher and store under a fake clock, with seeded faults, crashes and changes of user.
@Loop
struct SimulationTests {
    @Test(arguments: StoreKind.allCases, 0..<8)
    func thePromiseHolds(kind: StoreKind, group: Int) async throws {
        // On a server each seed takes far longer.
        for seed in (40 * group..<40 * (group + 1)).prefix(kind == .sqlite ? .max : 5) {
            try await Simulation(kind, seed: seed).run()
        }
    }
}

@Loop
private final class Simulation {
    private struct Sent {
        let notification: Notification
        /// The tokens that must each get one outcome, unless a large audience is cut short.
        let tokens: Set<String>
        let isLarge: Bool
    }

    private let seed: Comment
    private let test: TestEngine
    private var random: SeededRandom
    private var provider = FakeProvider()
    private var watched: WatchedEngine
    private var dispatcher: Dispatcher?
    /// The registered tokens, each with the users that it may have: two while a change is being committed.
    private var owners: [String: Set<String?>] = [:]
    private var sent: [Sent] = []
    private var attempts: [String: Set<PushReference>] = [:]
    private var accepted: Set<String> = []
    private var mayRepeat: Set<String> = []

    init(_ kind: StoreKind, seed: Int) async throws {
        (self.seed, random) = ("seed \(seed)", SeededRandom(seed: seed))
        test = try await TestEngine(kind)
        watched = WatchedEngine(test.engine)
    }

    func run() async throws {
        start()
        for number in 0..<6 { try await register(number) }
        for _ in 0..<60 {
            try await act()
            if random.chance(70) { await watched.rest() }
        }
        try await finish()
        try await check()
        await test.engine.close()
    }

    private var links: [FakeLink] { Environment.allCases.compactMap { provider.links[$0] } }

    private func key(_ notification: NotificationID, _ token: DeviceToken?) -> String {
        "\(notification) \(token?.text ?? "")"
    }

    private func start() {
        (provider, watched) = (FakeProvider(), WatchedEngine(test.engine))
        provider.onSend = { [unowned self] push in
            let key = key(push.notification, push.token)
            attempts[key, default: []].insert(push.reference)
            #expect(!accepted.contains(key) || mayRepeat.contains(key), "\(seed): repeated without a crash")
            #expect(test.clock.now < push.expiresAt, "\(seed): sent after it expired")
            guard let user = push.message.label?.text else { return }
            #expect(owners[push.token.text]?.contains(user) == true, "\(seed): reached a later user")
        }
        dispatcher = Dispatcher(source: watched, clock: test.clock, logger: quietLogger) { [weak self] in
            Double(self?.random.below(100) ?? 0) / 100
        }
        dispatcher?.configure(["shop": [provider]], policy: RetryPolicy())
    }

    private func act() async throws {
        switch random.below(100) {
        case ..<20: try await send()
        case ..<35: try await register(random.below(6))
        case ..<38:
            let leaving = token(random.below(6))
            try await test.engine.unregister(
                DeviceSelection(token: DeviceToken(stored: leaving)), app: "shop")
            owners[leaving] = nil
        case ..<70: for _ in 0..<random.below(8) { answerOne() }
        case ..<82: test.clock.advance(by: random.pick([.milliseconds(1), .seconds(1), .seconds(20), .minutes(20)]))
        case ..<86:
            random.pick(links).outage = random.chance(40) ? ProviderError(reason: "ConnectFailed", hint: "") : nil
        case ..<89: random.pick(links).streams = random.pick([1, 4, 64])
        case ..<92: watched.isFailing = random.chance(40)
        case ..<95 where !sent.isEmpty:
            _ = try await test.engine.cancel(random.pick(sent).notification.id, app: "shop")
        case ..<96: test.clock.setWallClock(by: .seconds(random.below(120) - 60))
        default: try await crash()
        }
    }

    private func register(_ number: Int) async throws {
        let user = "u\(random.below(3))"
        owners[token(number), default: []].insert(user)
        try await test.register(number, #""user":"\#(user)","environment":"\#(random.pick(Environment.words))""#)
        owners[token(number)] = [user]
    }

    private func send() async throws {
        let ttl = #""body":"Hi","ttl":\#(random.pick([0, 30, 86400, 86400]))"#
        if random.chance(60) {
            // The label says whom it is for.
            let user = "u\(random.below(3))"
            let notification = try await test.send(to: #"{"users":["\#(user)"]}"#, ttl + #","label":"\#(user)""#)
            return sent.append(Sent(notification: notification, tokens: [], isLarge: false))
        }
        let tokens = (0..<(random.chance(8) ? 130 : 1 + random.below(8))).map(token)
        sent.append(
            Sent(
                notification: try await test.send(to: #"{"tokens":\#(list(tokens))}"#, ttl), tokens: Set(tokens),
                isLarge: tokens.count > 100))
    }

    private func answerOne() {
        let link = random.pick(links)
        guard !link.flying.isEmpty else { return }
        let faults: [Answer.Verdict] = [
            .rejected, .tokenGone(since: nil), .tokenUnknown, .notSent, .retry(), .serverError, .credentialRefused,
            .wrongEnvironment, .overQuota(wait: .seconds(20), isRoutes: random.chance(30)),
        ]
        answer(on: link, at: random.below(link.flying.count), random.chance(50) ? .accepted : random.pick(faults))
    }

    private func answer(on link: FakeLink, at index: Int, _ verdict: Answer.Verdict) {
        let push = link.flying[index].push
        if verdict == .accepted { accepted.insert(key(push.notification, push.token)) }
        link.answer(at: index, Answer(verdict, reason: verdict == .accepted ? nil : "Fault"))
    }

    /// Whatever the dispatcher had not recorded is lost.
    private func crash() async throws {
        (watched.isFailing, provider.onSend) = (true, { _ in })
        await watched.rest()
        try await test.restart()
        mayRepeat = accepted.subtracting(try await test.deliveries().map { key($0.notification, $0.token) })
        start()
    }

    private func finish() async throws {
        watched.isFailing = false
        for link in links { (link.outage, link.streams) = (nil, 500) }
        var unfinished = NotificationQuery()
        unfinished.status = .sending
        for _ in 0..<30 {
            await watched.rest()
            let isBusy = links.contains { !$0.flying.isEmpty }
            for link in links { while !link.flying.isEmpty { answer(on: link, at: 0, .accepted) } }
            guard !isBusy else { continue }
            let open = try await test.engine.notifications(unfinished, page: PageRequest(), app: "shop").items
            if open.isEmpty, try await test.deliveries({ $0.status = .queued }).isEmpty { return }
            test.clock.advance(by: .minutes(20))
        }
    }

    private func check() async throws {
        let log = Dictionary(grouping: try await test.deliveries(), by: \.notification)
        for entry in sent {
            let (notification, rows) = (
                try await test.notification(entry.notification), log[entry.notification.id] ?? []
            )
            var counted = Counts()
            for row in rows { counted[row.status] += 1 }
            #expect(
                notification.finishedAt != nil && notification.counts == counted,
                "\(seed): the counts differ from the log")
            let tokens = rows.compactMap(\.token?.text)
            #expect(Set(tokens).count == tokens.count, "\(seed): two outcomes for one recipient")
            if entry.isLarge {
                let mayBeCutShort =
                    notification.status == .cancelled
                    || notification.finishedAt ?? .distantPast >= notification.createdAt + .seconds(10)
                #expect(Set(tokens) == entry.tokens || mayBeCutShort, "\(seed): a fan-out lost a recipient")
            } else {
                #expect(
                    rows.count == entry.notification.counts.total && entry.tokens.isSubset(of: tokens),
                    "\(seed): a recipient has no outcome")
            }
            for row in rows {
                let key = key(row.notification, row.token)
                #expect(row.status != .accepted || accepted.contains(key), "\(seed): logged as accepted, but was not")
                #expect(attempts[key, default: []].count <= 1, "\(seed): the apns-id changed")
                #expect(
                    row.status != .expired || row.finishedAt ?? .distantPast >= notification.createdAt + .seconds(10),
                    "\(seed): expired early")
            }
        }
    }
}
