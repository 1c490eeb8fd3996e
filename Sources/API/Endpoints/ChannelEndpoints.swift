import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model

/// Broadcast channels for Live Activities. The provider makes and deletes them; the store remembers them.
@Loop
struct ChannelEndpoints {
    enum Field: String, Vocabulary {
        case environment
        case storeLatest = "store_latest"
    }

    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add("POST", inApp: "/channels", for: .send, use: create)
        router.add("GET", inApp: "/channels", for: .send, .read, parameters: ["limit", "cursor"], use: list)
        router.add("GET", inApp: "/channels/{id}", for: .send, .read) { call, app in
            Response(object: try await channel(of: call, app: app).write)
        }
        router.add("DELETE", inApp: "/channels/{id}", for: .send, use: delete)
    }

    private func create(_ call: Call, app: App) async throws -> Response {
        let provider = try broadcaster(of: app)
        let environments: [Environment] = provider.environments
        let (environment, storesLatest): (Environment, Bool) = try await gateway.bodies.read(call, mayBeEmpty: true) {
            try Self.options(in: $0, environments: environments)
        } use: {
            $0
        }
        let id = try await provider.createChannel(in: environment, storesLatest: storesLatest)
        let channel = BroadcastChannel(id: id, storesLatest: storesLatest, createdAt: call.now)
        do { try await gateway.engine.add(channel, app: app.name, by: call.requester) } catch {
            try? await provider.deleteChannel(id)  // Unrecorded, it would only use up the app's quota of channels.
            throw error
        }
        return Response(status: 201, object: channel.write).located(at: "channels", id, in: app)
    }

    private nonisolated static func options(in json: JSON, environments: [Environment]) throws -> (
        environment: Environment, storesLatest: Bool
    ) {
        var environment: Environment = environments.first ?? .production
        var storesLatest: Bool = false
        try json.readFields { (field: Field, value: JSON) in
            switch field {
            case .storeLatest: storesLatest = try value.readBool()
            case .environment:
                environment = try Environment(reading: value)
                guard environments.contains(environment) else { throw InputProblem("is not one that this app uses.") }
            }
        }
        return (environment, storesLatest)
    }

    private func list(_ call: Call, app: App) async throws -> Response {
        try await gateway.answers.page(for: app) {
            try await gateway.engine.channels(page: try call.query.page(), app: app.name)
        } write: {
            $1.write(to: &$0)
        }
    }

    private func delete(_ call: Call, app: App) async throws -> Response {
        let id = try await channel(of: call, app: app).id
        try await broadcaster(of: app).deleteChannel(id)
        try await gateway.engine.delete(id, app: app.name, by: call.requester)
        return .noContent
    }

    private func channel(of call: Call, app: App) async throws -> BroadcastChannel {
        guard let id = call.arguments.last.flatMap(ChannelID.init),
            let channel = try await gateway.engine.channel(id, app: app.name)
        else {
            throw Problem.notFound("channel")
        }
        return channel
    }

    private func broadcaster(of app: App) throws(Problem) -> any Broadcaster {
        guard let provider = app.providers.lazy.compactMap({ $0 as? any Broadcaster }).first else {
            throw Problem(422, "provider_not_configured", "Channels are Apple's, and this app has no apns settings.")
        }
        return provider
    }
}

extension BroadcastChannel {
    fileprivate func write(to json: inout JSONWriter) {
        json.field("id", id.description)
        json.field("channel_id", id.providerID)
        json.field("environment", id.environment.rawValue)
        json.field("store_latest", storesLatest)
        json.field("created_at", createdAt)
    }
}
