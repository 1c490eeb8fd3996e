#if SINCE_1_1
    import Foundation
    import MartletClient

    /// What 1.1 added: a person's choices, opting out, the tokens of controls, and the requests that use them.
    struct PeopleScenario {
        let app: Gateway
        let backend: Gateway
        let userTokenSecret: String

        private let token = Data(repeating: 0xC1, count: 32)
        private let toPhone = PushRequest.Audience.tokens([String(repeating: "c1", count: 32)])

        func run() async throws {
            let registrar = Registrar(gateway: app, storage: MemoryStorage())
            try await registrar.register(token)
            try await chooseAsGuest(with: registrar)
            try await chooseAsUser(with: registrar)
            try await keepQuietHours(with: registrar)
            try await registerControls(with: registrar)
            try await optOut(with: registrar)
            try await handOver(with: registrar)
        }

        private func chooseAsGuest(with registrar: Registrar) async throws {
            let purposes = try await registrar.preferences().purposes
            try expect(purposes.filter(\.required).map(\.name), toBe: ["orders"], "a guest reads the purposes")
            let changed = try await registrar.setPreferences(["news": false, "offers": true])
            try expect(changed.purposes.filter(\.enabled).map(\.name), toBe: ["orders", "offers"], "she changes them")
            try expect(await push(for: "news").reason, toBe: "OptedOut", "what she turned off is skipped")
            try expect(await push(for: "offers").status, toBe: .accepted, "what she turned on arrives")
            try await registrar.setPreferences(["news": nil])
            try expect(await push(for: "news").status, toBe: .accepted, "she goes back to a purpose's default")
        }

        private func chooseAsUser(with registrar: Registrar) async throws {
            try await registrar.signIn(userToken: UserToken.make(for: "ana", secret: userTokenSecret))
            try await registrar.setPreferences(["offers": true])
            try expect(await push(for: "offers").purpose, toBe: "offers", "a delivery has its purpose")
            try expect(await registrar.setBadge(4).badge, toBe: 4, "a user sets her badge")

            var message = PushRequest(to: .users(["ana"]), body: "Hello {{ name | default: \"there\" }}")
            message.badgeIncrement = 1
            message.personalize = true
            message.truncate = true
            message.linkText = "shop://people/{{ name | default: \"me\" }}"
            try expect(await backend.send(message, wait: 30).counts.accepted, toBe: 1, "a personal push reaches her")
            try expect(await registrar.preferences().badge, toBe: 5, "it adds to her badge")
        }

        private func keepQuietHours(with registrar: Registrar) async throws {
            try await registrar.update { $0.timeZone = "UTC" }
            let hour = Int(Date().timeIntervalSince1970) / 3600
            let hours = QuietHours(
                from: String(format: "%02d:00", hour % 24), to: String(format: "%02d:00", (hour + 2) % 24))
            try expect(await registrar.setQuietHours(hours).quietHours, toBe: hours, "she sets quiet hours")

            var request = PushRequest(to: .users(["ana"]), body: "At night")
            request.purpose = "news"
            request.label = "night"
            let held = try await backend.send(request, wait: 1)
            let waiting = try await backend.deliveries(notification: held.id, status: .queued)
            try expect(waiting.map(\.reason), toBe: ["QuietHours"], "they hold a push")
            try expect(waiting.compactMap(\.nextAttemptAt).count, toBe: 1, "it says when it will leave")

            try expect(await registrar.setQuietHours(nil).quietHours, toBe: nil, "she clears them")
            request.replace = true
            try expect(await backend.send(request, wait: 30).counts.accepted, toBe: 1, "the next push arrives")
            try expect(await backend.notification(held.id).status, toBe: .cancelled, "it replaces the held one")
        }

        private func registerControls(with registrar: Registrar) async throws {
            var reload = PushRequest(to: .users(["ana"]))
            reload.pushType = "controls"
            let tokens = [Data(repeating: 0xC2, count: 32), Data(repeating: 0xC3, count: 32)]
            try await registrar.registerControls(tokens)
            try expect(await backend.send(reload, wait: 30).counts.accepted, toBe: 2, "her controls get her pushes")
            try await registrar.registerControls([tokens[0]])
            try expect(await backend.send(reload, wait: 30).counts.accepted, toBe: 1, "a removed control gets none")
        }

        private func optOut(with registrar: Registrar) async throws {
            try await registrar.update { $0.optedOut = true }
            try expect(await push(for: "orders").reason, toBe: "OptedOut", "the device opts out of everything")
            try await registrar.update { $0.optedOut = false }
            try expect(await push(for: "orders").status, toBe: .accepted, "it opts in again")
        }

        private func handOver(with registrar: Registrar) async throws {
            try await registrar.signOut()
            try await registrar.signIn(userToken: UserToken.make(for: "ben", secret: userTokenSecret))
            try expect(await push(for: "orders").user, toBe: "ben", "another user signs in on the phone")
            try expect(await registrar.preferences().badge, toBe: 0, "he does not have her badge")
            try expect(await push(for: "offers").reason, toBe: "OptedOut", "nor what she turned on")
        }

        private func push(for purpose: String) async throws -> DeliveryRecord {
            var request = PushRequest(to: toPhone, body: "Hello")
            request.purpose = purpose
            let sent = try await backend.send(request, wait: 30)
            guard let deliveries = sent.deliveries, deliveries.count == 1 else {
                throw Failure(description: "A push to the phone should have had one delivery: \(sent)")
            }
            return deliveries[0]
        }
    }
#endif
