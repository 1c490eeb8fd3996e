import Engine
import EventLoop
import HTTP
import JSON
import Model

/// Users' records, and the preferences that an app reads and sets for its own user.
@Loop
struct PeopleEndpoints {
    enum BatchField: String, Vocabulary { case users }

    private nonisolated static let batchLimit: Int = 1000

    unowned let gateway: Gateway

    /// Call this before adding any other route under `/users`, since a user may be named `batch` or `import`.
    func add(to router: inout Router<Endpoint>) {
        router.add("GET", inApp: "/users/{user}", for: .devices, .read, use: read)
        router.add("PATCH", inApp: "/users/{user}", for: .devices, use: patch)
        router.add("DELETE", inApp: "/users/{user}", for: .devices, use: erase)
        router.add("GET", inApp: "/users/{user}/export", for: .devices, use: export)
        router.add("POST", inApp: "/users/batch", for: .devices, use: patchBatch)
        router.add("GET", inApp: "/users", for: .devices, .read, parameters: ["limit", "cursor", "format"], use: list)
        router.add("POST", inApp: "/preferences", clients: true, use: preferences)
    }

    private func read(_ call: Call, app: App) async throws -> Response {
        guard let user = try await gateway.engine.user(try call.user(), app: app.name) else {
            throw Problem.notFound("user: there is neither a record nor a device")
        }
        return try await answer(user.record, devices: user.devices)
    }

    private func patch(_ call: Call, app: App) async throws -> Response {
        let user: Name = try call.user()
        let changes: [PersonChange] = try await gateway.bodies.read(call) {
            UserPatch(user: user, patch: try PersonPatch(reading: $0))
        } use: {
            try await gateway.engine.patch([$0], app: app.name, by: call.everydayRequester)
        }
        let record: PersonRecord = try changes[0].record()
        return try await answer(record, devices: try await gateway.engine.user(user, app: app.name)?.devices ?? [])
    }

    private func erase(_ call: Call, app: App) async throws -> Response {
        try await gateway.engine.erase(user: try call.user(), app: app.name, by: call.requester)
        return .noContent
    }

    private func export(_ call: Call, app: App) async throws -> Response {
        let user: Name = try call.user()
        var deliveries: DeliveryQuery = DeliveryQuery()
        deliveries.user = user
        // The audit log names only a known user. Otherwise, an export made to confirm an erasure would store her id again.
        var isKnown: Bool = try await gateway.engine.user(user, app: app.name) != nil
        if !isKnown {
            isKnown = try await !gateway.engine.deliveries(deliveries, page: PageRequest(limit: 1), app: app.name).items
                .isEmpty
        }
        try await gateway.audit(.userExport, isKnown ? user.text : nil, of: call, app: app)
        return try await UserExport(of: user, within: call.purposes, app: app, engine: gateway.engine).response(
            answers: gateway.answers)
    }

    private func patchBatch(_ call: Call, app: App) async throws -> Response {
        try await gateway.bodies.read(call) {
            try Self.batch(in: $0)
        } use: { entries in
            let valid: [UserPatch] = entries.compactMap { try? $0.get() }
            var changes: ArraySlice<PersonChange> = try await gateway.engine.patch(
                valid, app: app.name, by: call.everydayRequester)[...]
            let items: [Result<Name, InputProblem>] = entries.enumerated().map { index, entry in
                entry.flatMap { entry in
                    if case .refused(let problem) = changes.popFirst() {
                        .failure(problem)
                    } else {
                        .success(entry.user)
                    }
                }.mapError { $0.under(String(index)).under("users") }
            }
            return try await gateway.answers.response(of: items, entries: items.count) { json, items in
                json.field("items", each: items) { json, item in
                    switch item {
                    case .success(let user): json.field("id", user.text)
                    case .failure(let problem): json.field("error") { Problem(problem)?.write(to: &$0) }
                    }
                }
            }
        }
    }

    private func list(_ call: Call, app: App) async throws -> Response {
        let response: Response = try await Listing(
            name: "users", sample: PersonRecord(id: .user(Name(stored: ""))),
            fetch: { [engine = gateway.engine] in try await engine.users(page: $0, app: app.name) },
            write: { $1.write(to: &$0) }
        ).response(to: call, app: app, answers: gateway.answers)
        if response.more != nil { try await gateway.audit(.devicesExport, "users", of: call, app: app) }
        return response
    }

    private func preferences(_ call: Call, app: App) async throws -> Response {
        let record: PersonRecord = try await gateway.bodies.read(call) {
            try PreferencesRequest(reading: $0)
        } use: {
            guard
                let record = try await gateway.engine.choose($0, by: gateway.client(of: call, app: app), app: app.name)
            else {
                throw Problem.notFound("installation. Register a token with it first")
            }
            return record
        }
        return Response { record.writeForClient(to: &$0, purposes: app.policy.purposes) }
    }

    private func answer(_ record: PersonRecord, devices: [Device]) async throws -> Response {
        let entries: Int = devices.reduce(0) { $0 + 1 + $1.interests.topics.count + $1.interests.tags.count }
        return try await gateway.answers.response(of: devices, entries: entries) { json, devices in
            record.write(to: &json)
            json.field("devices", each: devices) { $1.write(to: &$0) }
        }
    }

    /// Each entry is read alone, so that one that is wrong does not stop the others.
    private nonisolated static func batch(in json: JSON) throws -> [Result<UserPatch, InputProblem>] {
        var entries: [JSON]?
        try json.readFields { (_: BatchField, value: JSON) in entries = try value.readList(limit: batchLimit, \.self) }
        guard let entries else { throw InputProblem("is required: a list of patches, each with an id.", at: "users") }
        return try entries.map { entry in
            do { return .success(try UserPatch(reading: entry)) } catch let problem as InputProblem {
                return .failure(problem)
            }
        }
    }
}

extension PersonChange {
    fileprivate func record() throws -> PersonRecord {
        switch self {
        case .created(let record), .updated(let record): return record
        case .refused(let problem), .refusedExceptOptOuts(let problem): throw problem
        case .skipped, .skippedAsErased, .updatedExceptRefusals: throw Problem.notFound("user")
        }
    }
}
