import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model

/// Sending, and taking it back.
@Loop
struct SendEndpoints {
    enum BatchField: String, Vocabulary { case notifications }

    private static let batchLimit: Int = 1000

    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add("POST", inApp: "/notifications", for: .send, parameters: ["wait", "dry_run"], use: send)
        router.add("POST", inApp: "/notifications/batch", for: .send, use: sendBatch)
        router.add("POST", inApp: "/notifications/{id}/cancel", for: .send, use: cancel)
    }

    private func send(_ call: Call, app: App) async throws -> Response {
        let wait = try call.query.integer("wait", in: 0...30)
        let submission = try Submission(reading: try call.json(), idempotencyKey: try Self.idempotencyKey(of: call))
        if try call.query.flag("dry_run") { return try await preview(submission, app: app, now: call.now) }

        let acceptance =
            if let replay = try await vet(submission, app: app, now: call.now) {
                replay
            } else {
                try await gateway.store.accept(submission, app: app.name, now: call.now)
            }
        let notification = try Self.notification(of: acceptance)
        var response =
            if let wait {
                await outcome(of: notification, within: .seconds(wait), app: app)
            } else {
                Response(status: 202, object: notification.write)
            }

        if case .replayed = acceptance { response.headers.append(Header("idempotent-replayed", "true")) }
        return response.located(at: "notifications", notification.id, in: app)
    }

    private func sendBatch(_ call: Call, app: App) async throws -> Response {
        var entries: [JSON]?
        try call.json().readFields { (_: BatchField, value: JSON) in
            entries = try value.readList(limit: Self.batchLimit, \.self)
        }
        guard let entries else { throw InputProblem("is required: a list of notifications.", at: "notifications") }
        let sharedKey = try Self.idempotencyKey(of: call)

        // Nil for an entry that is still to be accepted.
        var results: [Result<Acceptance, any Error>?] = []
        var fresh: [Submission] = []
        for (index, entry) in entries.enumerated() {
            do {
                let submission = try Self.submission(inBatch: entry, defaultKey: sharedKey.map { "\($0)\n\(index)" })
                let replay = try await vet(submission, app: app, now: call.now)
                if replay == nil { fresh.append(submission) }
                results.append(replay.map(Result.success))
            } catch let problem as InputProblem {
                results.append(.failure(problem.under(String(index)).under("notifications")))
            }
        }
        var accepted = try await gateway.store.accept(batch: fresh, app: app.name, now: call.now).makeIterator()
        let items = results.compactMap { $0 ?? accepted.next().map(Result.success) }
        return Response(status: 202) { json in
            json.field("items", each: items) { item, result in
                do { try Self.notification(of: result.get()).write(to: &item) } catch {
                    item.field("error") { Problem(error)?.write(to: &$0) }
                }
            }
        }
    }

    private func cancel(_ call: Call, app: App) async throws -> Response {
        guard
            let notification = try await gateway.store.cancel(
                try call.id(of: "notification"), app: app.name, now: call.now)
        else {
            throw Problem.notFound("notification")
        }
        return Response(object: notification.write)
    }

    /// Throws what keeps a request from being sent now, unless it is a repeat of one that was sent when it could be.
    private func vet(_ submission: Submission, app: App, now: Timestamp) async throws -> Acceptance? {
        do {
            try app.check(submission, now: now)
            try await app.checkChannel(of: submission.message, in: gateway.store)
            return nil
        } catch {
            guard let key = submission.idempotency,
                let replay = try await gateway.store.replay(key, app: app.name, now: now)
            else {
                throw error
            }
            return replay
        }
    }

    private func preview(_ submission: Submission, app: App, now: Timestamp) async throws -> Response {
        try await app.checkChannel(of: submission.message, in: gateway.store)
        try app.check(submission, now: now)
        let previews = try app.providers(for: submission).filter { submission.message.suits($0.kind) }.map { provider in
            do {
                let rendering = try app.render(submission.message, with: provider, now: now)
                let headers = JSON.object(rendering.headers.map { JSON.Member($0.name, .string($0.value)) })
                return JSON.Member(
                    provider.kind.rawValue, ["headers": headers, "payload": try JSON(parsing: rendering.payload)])
            } catch let problem as InputProblem {
                let error = JSONWriter.object { Problem(problem)?.write(to: &$0) }
                return JSON.Member(provider.kind.rawValue, ["error": try JSON(parsing: error)])
            }
        }
        let counts = try await gateway.store.countRecipients(of: submission, app: app.name, now: now)
        return Response { json in
            json.field("rejected", each: submission.audience.rejected) { $1.write(to: &$0) }
            json.field("counts") { json in
                json.field("total", counts.total)
                json.field("skipped", counts.skipped)
            }
            json.field("preview", json: .object(previews))
        }
    }

    /// The notification is on disk by now, so a failure to read must not look like a failure to send.
    private func outcome(of accepted: Notification, within limit: TimeSpan, app: App) async -> Response {
        let store = gateway.store
        let latest = try? await gateway.waiters.wait(for: accepted.id, atMost: limit) {
            try await store.notification(accepted.id, app: app.name)
        }
        var query = DeliveryQuery()
        query.notification = accepted.id
        guard let latest, latest.finishedAt != nil,
            let page = try? await store.deliveries(query, page: PageRequest(), app: app.name)
        else {
            return Response(status: 202, object: (latest ?? accepted).write)
        }
        return Response { json in
            latest.write(to: &json)
            json.field("deliveries", each: page.items) { $1.write(to: &$0, hint: app.hint(for: $1, health: [])) }
        }
    }

    private static func notification(of acceptance: Acceptance) throws(Problem) -> Notification {
        switch acceptance {
        case .accepted(let notification), .replayed(let notification): return notification
        case .idempotencyMismatch:
            throw Problem(
                422, "idempotency_mismatch",
                "This idempotency key came with another request in the last 24 hours. Use a new key.")
        case .queueFull:
            throw Problem(
                503, "queue_full",
                "The app has as many deliveries waiting as limits.max_queued allows. Check its health.")
        }
    }

    private static func idempotencyKey(of call: Call) throws(Problem) -> String? {
        guard let key = call.request.headers["idempotency-key"] else { return nil }
        guard (1...Name.byteLimit).contains(key.utf8.count) else {
            throw Problem(422, "invalid_header", "The Idempotency-Key must be 1 to \(Name.byteLimit) bytes long.")
        }
        return key
    }

    private static func submission(inBatch entry: JSON, defaultKey: String?) throws -> Submission {
        let keyName = "idempotency_key"
        let fields = try entry.readObject().filter { $0.name != keyName }
        let ownKey = try entry[keyName].flatMap { key in
            key.isNull ? nil : try JSON.inside(keyName) { try Name(reading: key).text }
        }
        return try Submission(reading: .object(fields), idempotencyKey: ownKey ?? defaultKey)
    }
}
