import Basics
import Engine
import EventLoop
import HTTP
import JSON
import Model

/// All that is kept about a user, as one JSON object that is read and written a page at a time.
@Loop
final class UserExport {
    private enum Stage {
        case devices(Cursor?)
        case waiting(Cursor?)
        case logged(Cursor?)
        case notifications(Erasure, ArraySlice<NotificationID>)
        case ended
    }

    private static let pageSize: Int = 200

    private let user: Name
    private let app: App
    private let engine: Engine
    private var stage: Stage = .devices(nil)
    private var isListEmpty: Bool = true
    private var delivered: Set<NotificationID> = []

    init(of user: Name, app: App, engine: Engine) {
        self.user = user
        self.app = app
        self.engine = engine
    }

    func response() async throws -> Response {
        let record: PersonRecord = try await engine.user(user, app: app.name)?.record ?? PersonRecord(id: .user(user))
        var response: Response = Response(
            json: #"{"user":"#.utf8 + JSONWriter.object(record.write) + #","devices":["#.utf8)
        response.more = { try await self.next() }
        return response
    }

    private func next() async throws -> [UInt8]? {
        switch stage {
        case .devices(let cursor):
            var query: DeviceQuery = DeviceQuery()
            query.user = user
            let page: Page<Device> = try await engine.devices(query, page: request(cursor), app: app.name)
            stage = page.next.map(Stage.devices) ?? .waiting(nil)
            let items: [UInt8] = try await append(page.items) { $1.write(to: &$0) }
            return items + (page.next == nil ? startList("deliveries") : [])
        case .waiting(let cursor):
            // These come first, so that one which finishes meanwhile is not missed.
            let (items, next): ([UInt8], Cursor?) = try await deliveries(status: .queued, from: cursor)
            stage = next.map(Stage.waiting) ?? .logged(nil)
            return items
        case .logged(let cursor):
            let (items, next): ([UInt8], Cursor?) = try await deliveries(status: nil, from: cursor)
            stage = .logged(next)
            guard next == nil else { return items }
            let (subject, ids): (Erasure, [NotificationID]) = try await engine.notifications(
                naming: user, delivered: Array(delivered), app: app.name)
            stage = .notifications(subject, ids[...])
            return items + startList("notifications")
        case .notifications(let subject, let ids):
            guard let id = ids.last else {
                stage = .ended
                return Array("]}".utf8)
            }
            stage = .notifications(subject, ids.dropLast())
            return try await notification(id, of: subject)
        case .ended:
            return nil
        }
    }

    private func deliveries(status: Delivery.Status?, from cursor: Cursor?) async throws -> ([UInt8], Cursor?) {
        var query: DeliveryQuery = DeliveryQuery()
        query.user = user
        query.status = status
        let page: Page<Delivery> = try await engine.deliveries(query, page: request(cursor), app: app.name)
        delivered.formUnion(page.items.map(\.notification))
        return (
            try await append(page.items) { [app] in $1.write(to: &$0, hint: app.hint(for: $1, health: [])) }, page.next
        )
    }

    /// Empty for one that retention has just removed.
    private func notification(_ id: NotificationID, of subject: Erasure) async throws -> [UInt8] {
        guard let notification = try await engine.notification(id, app: app.name),
            let request = try await engine.request(of: id, app: app.name)
        else { return [] }
        return try await append([notification]) { json, notification in
            notification.write(to: &json)
            Headline(of: request).write(to: &json)
            let hers: JSON = ["to", "where"].reduce(request) {
                $0.replacing($1, with: subject.withoutOthers($0[$1] ?? .null))
            }
            json.field("request", json: hers)
        }
    }

    private func request(_ cursor: Cursor?) -> PageRequest { PageRequest(limit: Self.pageSize, cursor: cursor) }

    private func startList(_ name: String) -> [UInt8] {
        isListEmpty = true
        return Array(#"],"\#(name)":["#.utf8)
    }

    private func append<Item: Sendable>(_ items: [Item], write: @escaping @Sendable (inout JSONWriter, Item) -> Void)
        async throws -> [UInt8]
    {
        guard !items.isEmpty else { return [] }
        let comma: [UInt8] = [.ascii(",")]
        let start: [UInt8] = exchange(&isListEmpty, with: false) ? [] : comma
        return try await exportWorker.run {
            start + items.map { item in JSONWriter.object { write(&$0, item) } }.joined(separator: comma)
        }
    }
}
