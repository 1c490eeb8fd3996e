import Access
import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model

@Loop
struct DeviceEndpoints {
    enum RestoreField: String, Vocabulary { case reason, since }

    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        let filters = [
            "user", "token", "topic", "tag", "status", "reason", "retired_since", "limit", "cursor", "format",
        ]
        router.add("POST", inApp: "/devices", for: [.devices], clients: true, parameters: [], replying: register)
        router.add("GET", inApp: "/devices", for: .devices, .read, parameters: filters, use: list)
        router.add("POST", inApp: "/devices/sign_out", for: .devices, clients: true, use: signOut)
        router.add("POST", inApp: "/devices/unregister", for: .devices, clients: true, use: unregister)
        router.add("POST", inApp: "/devices/restore", for: .devices, use: restore)
        router.add("GET", inApp: "/devices/summary", for: .devices, .read, use: summary)
        router.add("GET", inApp: "/devices/{id}", for: .devices, .read, use: read)
        router.add("PATCH", inApp: "/devices/{id}", for: .devices, use: patch)
        router.add("DELETE", inApp: "/devices/{id}", for: .devices, use: delete)
        router.add("POST", inApp: "/receipts", for: .devices, clients: true, use: receipt)
    }

    /// Every launch of an app registers, so a small body is served without the cost of a task. An app with an identity provider always
    /// gets a task, since the provider's keys may have to be fetched.
    private func register(_ call: Call, app: App, reply: Reply) throws {
        let policy: ClientPolicy? = gateway.gatekeeper.settings.clients[app.name]
        guard policy?.userTokens == nil, let json = try gateway.bodies.readIfSmall(call) else {
            return reply.sendLater { try await registerInSteps(call, app: app) }
        }
        let registration: Registration = try Self.registration(
            in: json, of: call, app: app, tokens: UserTokenReader(policy: policy, now: call.now))
        gateway.engine.register(
            registration, by: gateway.client(of: call, app: app), as: call.everydayRequester, app: app.name
        ) {
            do { reply.send(Self.answer(to: call, with: try $0.get(), app: app)) } catch { reply.fail(error) }
        }
    }

    private func registerInSteps(_ call: Call, app: App) async throws -> Response {
        try await gateway.withUserTokens(of: app, for: call) { tokens in
            try await gateway.bodies.read(call) {
                try Self.registration(in: $0, of: call, app: app, tokens: tokens)
            } use: { registration in
                let registered: Engine.Registered = try await gateway.engine.register(
                    registration, by: gateway.client(of: call, app: app), as: call.everydayRequester, app: app.name)
                return Self.answer(to: call, with: registered, app: app)
            }
        }
    }

    private static func answer(to call: Call, with registered: Engine.Registered, app: App) -> Response {
        let response: Response = Response(status: registered.isNew ? 201 : 200) { json in
            if call.isClient { registered.device.writeForClient(to: &json) } else { registered.device.write(to: &json) }
        }
        return registered.isNew ? response.located(at: "devices", registered.device.id, in: app) : response
    }

    private func signOut(_ call: Call, app: App) async throws -> Response {
        try await gateway.bodies.read(call) {
            try Self.selection(in: $0, of: call)
        } use: { selection in
            try await gateway.engine.signOut(
                selection, by: gateway.client(of: call, app: app), as: call.everydayRequester, app: app.name)
        }
        return .noContent
    }

    private func unregister(_ call: Call, app: App) async throws -> Response {
        try await gateway.bodies.read(call) {
            try Self.selection(in: $0, of: call)
        } use: { selection in
            try await gateway.engine.unregister(
                selection, by: gateway.client(of: call, app: app), as: call.everydayRequester, app: app.name)
        }
        return .noContent
    }

    private func receipt(_ call: Call, app: App) async throws -> Response {
        try await gateway.bodies.read(call) {
            try Receipt(reading: $0)
        } use: { receipt in
            if call.isClient, case .device = receipt.source {
                throw Problem(403, "forbidden", "A client names its installation, not a device.", pointer: "/device_id")
            }
            // Ignore a receipt for a notification outside the caller's purposes, as if the notification were unknown.
            if call.purposes.isLimited,
                try await gateway.engine.notification(receipt.notification, within: call.purposes, app: app.name) == nil
            {
                return
            }
            if call.caller.isPerson {
                try await gateway.audit(.deviceUpdate, receipt.notification.description, of: call, app: app)
            }
            try await gateway.engine.record(receipt, app: app.name)
        }
        return .noContent
    }

    private func restore(_ call: Call, app: App) async throws -> Response {
        let (reason, since): (Name?, Timestamp?) = try await gateway.bodies.read(call, mayBeEmpty: true) {
            try Self.restoreFilter(in: $0)
        } use: {
            $0
        }
        try await gateway.audit(.devicesRestore, nil, of: call, app: app)
        let count = try await gateway.engine.restore(reason: reason?.text, retiredSince: since, app: app.name)
        return Response { $0.field("restored", count) }
    }

    private func list(_ call: Call, app: App) async throws -> Response {
        var query = DeviceQuery()
        (query.user, query.topic, query.token) = (
            try call.query.name("user"), try call.query.name("topic"), try call.query.token("token")
        )
        (query.status, query.reason) = (try call.query.word("status"), try call.query.name("reason")?.text)
        query.retiredSince = try call.query.time("retired_since")
        query.tags = try call.query.all("tag") { tag in
            guard let (name, value) = tag.string?.split(once: ":") else { throw InputProblem("must be name:value.") }
            return (try Name(name), value)
        }
        let showsKeys: Bool = try call.has(.devices) && call.query.name("format") != nil
        let listing = Listing(
            name: "devices",
            sample: Device(id: DeviceID(number: 0), token: DeviceToken(stored: ""), createdAt: call.now),
            fetch: { [engine = gateway.engine, query] in try await engine.devices(query, page: $0, app: app.name) },
            write: { json, device in showsKeys ? device.writeWithKeys(to: &json) : device.write(to: &json) })
        let response: Response = try await listing.response(to: call, app: app, answers: gateway.answers)
        if response.more != nil { try await gateway.audit(.devicesExport, "devices", of: call, app: app) }
        return response
    }

    private func summary(_ call: Call, app: App) async throws -> Response {
        let counts: [DeviceCohort: Int] = try await gateway.engine.deviceCounts(app: app.name).filter { $0.value > 0 }
        func sums(of counts: [DeviceCohort: Int]) -> [JSON.Member] {
            let total: Int = counts.values.reduce(0, +)
            let retired: Int = counts.filter(\.key.isRetired).values.reduce(0, +)
            return [("total", total), ("active", total - retired), ("retired", retired)].map {
                JSON.Member($0, .integer($1))
            }
        }
        let byProvider: [JSON.Member] = ProviderKind.allCases.compactMap { provider in
            let own: [DeviceCohort: Int] = counts.filter { $0.key.provider == provider }
            return own.isEmpty ? nil : JSON.Member(provider.rawValue, .object(sums(of: own)))
        }
        return Response { json in
            json.members(sums(of: counts))
            json.field("by_provider", json: .object(byProvider))
        }
    }

    private func read(_ call: Call, app: App) async throws -> Response {
        try answer(try await gateway.engine.device(try call.id(of: "device"), app: app.name))
    }

    private func patch(_ call: Call, app: App) async throws -> Response {
        try await gateway.bodies.read(call) {
            try DevicePatch(reading: $0)
        } use: { patch in
            try answer(
                try await gateway.engine.patch(
                    try call.id(of: "device"), with: patch, as: call.everydayRequester, app: app.name))
        }
    }

    private func delete(_ call: Call, app: App) async throws -> Response {
        guard
            try await gateway.engine.delete(
                try call.id(of: "device") as DeviceID, as: call.everydayRequester, app: app.name)
        else {
            throw Problem.notFound("device")
        }
        return .noContent
    }

    private func answer(_ device: Device?) throws(Problem) -> Response {
        guard let device else { throw .notFound("device") }
        return Response(object: device.write)
    }
}

/// The readers of bodies, which may run off the loop.
extension DeviceEndpoints {
    private nonisolated static func registration(in json: JSON, of call: Call, app: App, tokens: UserTokenReader) throws
        -> Registration
    {
        if call.isClient { try checkClientsBody(json) }
        var registration = try Registration(reading: json) { try tokens.user(in: $0) }
        if registration.provider == .webpush, registration.isUserVisibleOnly == nil, call.isClient {
            // Browsers send `Origin` with every POST, and native apps do not.
            registration.isUserVisibleOnly = call.request.headers["origin"] != nil
        }
        try app.require(registration.provider)
        do { try app.provider(registration.provider)?.check(registration.token) } catch let problem as InputProblem {
            throw json["subscription"] == nil ? problem.under("token") : problem.under("endpoint").under("subscription")
        }
        if call.isClient {
            try tokens.policy?.check(registration)
        } else if let zone = registration.timeZone {
            // Only a backend's zone is checked. A phone may know a newer zone than this machine does, and must still get pushes.
            _ = try JSON.inside("time_zone") { try TimeZone.read(.string(zone.text)) }
        }
        return registration
    }

    private nonisolated static func selection(in json: JSON, of call: Call) throws -> DeviceSelection {
        if call.isClient { try checkClientsBody(json) }
        return try DeviceSelection(reading: json)
    }

    private nonisolated static func restoreFilter(in json: JSON) throws -> (reason: Name?, since: Timestamp?) {
        var reason: Name?
        var since: Timestamp?
        try json.readFields { (field: RestoreField, value: JSON) in
            switch field {
            case .reason: reason = try Name(reading: value)
            case .since: since = try value.readTime()
            }
        }
        return (reason, since)
    }

    /// A client must say which installation it is, and may not simply claim a user.
    private nonisolated static func checkClientsBody(_ json: JSON) throws {
        guard json.members != nil else { return }
        guard json["user"]?.isNull != false else {
            throw Problem(
                403, "user_not_allowed", "A client names a user only with a user_token from the backend.",
                pointer: "/user")
        }
        guard json["installation"]?.isNull == false else {
            throw InputProblem("is required with a client key.", at: "installation")
        }
    }
}
