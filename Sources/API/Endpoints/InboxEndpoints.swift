import Engine
import EventLoop
import HTTP
import JSON
import Model

/// A user's inbox, for her backend and for her app.
@Loop
struct InboxEndpoints {
    private typealias Reader<Value> = @Sendable (JSON) throws -> Value

    unowned let gateway: Gateway

    func add(to router: inout Router<Endpoint>) {
        router.add("GET", inApp: "/users/{user}/inbox", for: .read, parameters: ["unread", "limit", "cursor"]) {
            call, app in
            var query = InboxQuery()
            query.isOnlyUnread = try call.query.flag("unread")
            query.page = try call.query.page()
            query.purposes = call.purposes
            return try await list(.user(try call.user(), on: nil), query, app: app)
        }
        router.add("POST", inApp: "/inbox", clients: true) { call, app in
            let (owner, query): (InboxOwner, InboxQuery) = try await appsRequest(
                call, app: app, InboxQuery.init(reading:))
            return try await list(owner, query, app: app)
        }
        router.add("POST", inApp: "/withdrawals", clients: true) { call, app in
            let (owner, ids): (InboxOwner, Set<NotificationID>) = try await appsRequest(
                call, app: app, InboxChange.onlyIDs)
            let withdrawn: [NotificationID] = try await gateway.engine.withdrawn(among: ids, for: owner, app: app.name)
            return Response { $0.field("withdraw", json: .array(withdrawn.map { .string($0.description) })) }
        }
        let changes: [(name: String, read: Reader<InboxChange>)] = [
            ("read", InboxChange.reading), ("delete", InboxChange.deleting),
        ]
        for (name, read) in changes {
            router.add("POST", inApp: "/users/{user}/inbox/" + name, for: .devices) { call, app in
                let change: InboxChange = try await gateway.bodies.read(call, read, use: { $0 })
                return try await apply(change, for: .user(try call.user(), on: nil), of: call, app: app)
            }
            router.add("POST", inApp: "/inbox/" + name, clients: true) { call, app in
                let (owner, change): (InboxOwner, InboxChange) = try await appsRequest(call, app: app, read)
                return try await apply(change, for: owner, of: call, app: app)
            }
        }
    }

    private func list(_ owner: InboxOwner, _ query: InboxQuery, app: App) async throws -> Response {
        try await gateway.answers.inTurn(of: app) {
            let inbox: InboxPage = try await gateway.engine.inbox(of: owner, query, app: app.name)
            return try await gateway.answers.response(of: inbox, entries: inbox.page.items.count) { $1.write(to: &$0) }
        }
    }

    private func apply(_ change: InboxChange, for owner: InboxOwner, of call: Call, app: App) async throws -> Response {
        let unread: Int = try await gateway.engine.change(
            change, inInboxOf: owner, app: app.name, by: call.everydayRequester)
        return Response { $0.field("unread", unread) }
    }

    private func appsRequest<Value: Sendable>(_ call: Call, app: App, _ read: @escaping Reader<Value>) async throws -> (
        InboxOwner, Value
    ) {
        try await gateway.withUserTokens(of: app, for: call) { tokens in
            try await gateway.bodies.read(call) { json in
                let (owner, rest): (InboxOwner, JSON) = try InboxOwner.read(from: json) { try tokens.user(in: $0) }
                return (owner, try read(rest))
            } use: {
                $0
            }
        }
    }
}
