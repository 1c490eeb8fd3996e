import Basics
import EventLoop
import Model
import Testing

@testable import Engine

/// One app's devices, for the model test to act on.
@Loop
protocol DeviceWorld: AnyObject {
    var now: Timestamp { get }

    /// Throws what the rules refuse.
    @discardableResult
    func carryOut(_ request: DeviceRequest, by caller: DeviceCaller) async throws -> DeviceOutcome
    func addressee(of token: DeviceToken) async throws -> Addressee?
    func erase(_ user: Name) async throws
    /// To call between steps, with what a notification to each user would reach.
    func disturb(expecting reach: [Name: Set<DeviceToken>], seed: Int) async throws
}

/// `Ownership.decide` and nothing else, which is quick enough for many seeds.
@Loop
final class PureWorld: DeviceWorld {
    private(set) var now = Timestamp(milliseconds: 1_800_000_000_000)
    private var known = Registry()
    private var counter = 0

    func carryOut(_ request: DeviceRequest, by caller: DeviceCaller) throws -> DeviceOutcome {
        counter += 1
        now = now + .seconds(1)
        known.stamp = counter
        let circumstances = Ownership.Circumstances(
            now: now, policy: TestEngine.policy, pseudonyms: Pseudonyms(salt: 1), newID: DeviceID(number: counter))
        while true {
            do {
                let decision = try Ownership.decide(request, by: caller, knowing: known, in: circumstances)
                apply(decision)
                return decision.outcome
            } catch let missing as Registry.Missing {
                missing.facts.forEach(addAsUnknown)
            }
        }
    }

    func addressee(of token: DeviceToken) -> Addressee? {
        known.tokens[token]?.device.map { device in
            let guest = device.installation.flatMap { known.installations[$0]?.person }
            return Addressee(device: device, person: device.user.map { known.users[$0] } ?? guest)
        }
    }

    func erase(_ user: Name) throws {
        for id in known.tokens.values.compactMap(\.device?.id).sortedOnce {
            _ = try carryOut(.eraseFromDevice(user, id), by: .backend)
        }
        for id in known.installations.keys { _ = try carryOut(.eraseFromInstallation(user, id), by: .backend) }
        known.users[user] = nil
    }

    /// Each installation and each token agree on who holds what.
    func disturb(expecting reach: [Name: Set<DeviceToken>], seed: Int) throws {
        for record in known.tokens.values {
            guard let holder = record.holder.flatMap({ known.installations[$0] }) else { continue }
            try #require(holder.held.contains(record.token) && record.device?.isSignedIn == (holder.user != nil))
            try #require(holder.user == nil || holder.user == record.user)
        }
        for installation in known.installations.values {
            try #require(installation.held.allSatisfy { known.tokens[$0]?.holder == installation.id })
        }
    }

    private func apply(_ decision: Ownership.Decision) {
        known.tokens.merge(decision.changed.tokens) { _, new in new }
        known.installations.merge(decision.changed.installations) { _, new in new }
        known.users.merge(decision.changed.users) { _, new in new }
        known.tokenOfDevice = [:]
        for record in known.tokens.values {
            if let id = record.device?.id { known.tokenOfDevice[id] = record.token }
        }
    }

    private func addAsUnknown(_ fact: Registry.Fact) {
        switch fact {
        case .token(let token): known.tokens[token] = TokenRecord(token)
        case .device(let id): known.tokenOfDevice[id] = .some(nil)
        case .installation(let id): known.installations[id] = InstallationRecord(id)
        case .user(let user): known.users[user] = Person()
        case .badge(let person): known.badges[person] = 0
        case .stamp: break
        }
    }
}

/// A real engine and database, which crash now and then, and through which real pushes go.
@Loop
final class StoredWorld: DeviceWorld {
    private let test: TestEngine

    init(_ kind: StoreKind) async throws { test = try await TestEngine(kind) }

    var now: Timestamp { test.clock.now }

    func carryOut(_ request: DeviceRequest, by caller: DeviceCaller) async throws -> DeviceOutcome {
        test.clock.advance(by: .seconds(1))
        return try await test.engine.carryOut(request, by: caller.source == .client ? .client : nil, app: "shop")
    }

    func addressee(of token: DeviceToken) async throws -> Addressee? {
        try await test.engine.search(in: "shop") { search in
            var scope = DeviceScope(app: search.app)
            scope.widenFully()
            return try search.reader.recipients(withTokens: [token], in: scope).get()[0]?.addressee
        }
    }

    func erase(_ user: Name) async throws {
        try await test.engine.erase(user: user, app: "shop")
        let history = try await test.engine.history(of: user, app: "shop")
        let traces = try await test.engine.search(in: "shop") { try $0.reader.traces(of: user, app: $0.app) }
        #expect(history.formerBindings.isEmpty && history.setAside.isEmpty)
        #expect(traces.installations.isEmpty && traces.setAside.isEmpty && traces.displaced.isEmpty)
    }

    func disturb(expecting reach: [Name: Set<DeviceToken>], seed: Int) async throws {
        var random = SeededRandom(seed: seed)
        guard random.below(12) == 0,
            let user = reach.keys.sorted().randomElement(using: &random)
        else { return }
        try await test.send(to: #"{"users":["\#(user)"]}"#)
        if random.chance(50) { try await test.restart() }
        #expect(Set(try await test.drain().map(DeviceToken.init(stored:))) == reach[user])
    }
}

extension DeviceCaller {
    static var client: DeviceCaller { .client(DeviceClient.client.allowance) }
}
