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
        case inbox(Cursor?)
        case waiting(Cursor?)
        case logged(Cursor?)
        case notifications(ArraySlice<NotificationID>)
        case schedules(Cursor?)
        case ended
    }

    private static let pageSize: Int = 200
    /// Smaller, since each schedule comes with its whole request.
    private static let schedulePageSize: Int = 20

    private let user: Name
    private let purposes: PurposeLimit
    private let app: App
    private let engine: Engine
    private var stage: Stage = .devices(nil)
    private var isListEmpty: Bool = true
    /// The user, with her devices and the devices that her deliveries went to.
    private var subject: Erasure

    init(of user: Name, within purposes: PurposeLimit, app: App, engine: Engine) {
        self.purposes = purposes
        self.user = user
        self.app = app
        self.engine = engine
        subject = Erasure(user: user)
    }

    func response(answers: AnswerWriter) async throws -> Response {
        var response = Response(json: try await answers.inTurn(of: app, start))
        response.more = { try await answers.inTurn(of: self.app, self.next) }
        return response
    }

    private func start() async throws -> [UInt8] {
        let record: PersonRecord = try await engine.user(user, app: app.name)?.record ?? PersonRecord(id: .user(user))
        let history: UserHistory = try await engine.history(of: user, app: app.name)
        subject = history.subject
        let lists: [Name] = try await engine.lists(having: user, app: app.name)
        let head: [UInt8] = try await exportWorker.run { [purposes] in
            JSONWriter.object { json in
                json.field("user", object: record.write)
                json.field("lists", json: .array(lists.map { .string($0.text) }))
                history.write(to: &json, within: purposes)
            }
        }
        return head.dropLast() + #","devices":["#.utf8
    }

    private func next() async throws -> [UInt8]? {
        switch stage {
        case .devices(let cursor):
            var query: DeviceQuery = DeviceQuery()
            query.user = user
            let page: Page<Device> = try await engine.devices(query, page: request(cursor), app: app.name)
            stage = page.next.map(Stage.devices) ?? .inbox(nil)
            let items: [UInt8] = try await append(page.items) { $1.write(to: &$0) }
            return items + (page.next == nil ? startList("inbox") : [])
        case .inbox(let cursor):
            var query = InboxQuery()
            (query.page, query.purposes) = (request(cursor), purposes)
            let page: Page<InboxItem> = try await engine.inbox(of: .user(user, on: nil), query, app: app.name).page
            stage = page.next.map(Stage.inbox) ?? .waiting(nil)
            let items: [UInt8] = try await append(page.items) { $1.write(to: &$0) }
            return items + (page.next == nil ? startList("deliveries") : [])
        case .waiting(let cursor):
            // Queued deliveries come before logged ones, so that a delivery which finishes meanwhile is not missed.
            let (items, next): ([UInt8], Cursor?) = try await deliveries(status: .queued, from: cursor)
            stage = next.map(Stage.waiting) ?? .logged(nil)
            return items
        case .logged(let cursor):
            let (items, next): ([UInt8], Cursor?) = try await deliveries(status: nil, from: cursor)
            stage = .logged(next)
            guard next == nil else { return items }
            let ids: [NotificationID] = try await engine.notifications(naming: subject, app: app.name)
            stage = .notifications(ids[...])
            return items + startList("notifications")
        case .notifications(let ids):
            guard let id = ids.last else {
                stage = .schedules(nil)
                return startList("schedules")
            }
            stage = .notifications(ids.dropLast())
            return try await notification(id)
        case .schedules(let cursor):
            let page: Page<Schedule> = try await engine.schedules(
                page: PageRequest(limit: Self.schedulePageSize, cursor: cursor), within: purposes, app: app.name)
            stage = page.next.map(Stage.schedules) ?? .ended
            return try await schedules(among: page.items) + (page.next == nil ? Array("]}".utf8) : [])
        case .ended:
            return nil
        }
    }

    private func deliveries(status: Delivery.Status?, from cursor: Cursor?) async throws -> ([UInt8], Cursor?) {
        var query: DeliveryQuery = DeliveryQuery()
        query.user = user
        (query.status, query.purposes) = (status, purposes)
        let page: Page<Delivery> = try await engine.deliveries(query, page: request(cursor), app: app.name)
        for delivery in page.items {
            if let device = delivery.device {
                subject.note(device, token: delivery.token, of: user, in: delivery.notification)
            }
        }
        return (
            try await append(page.items) { [app] in $1.write(to: &$0, hint: app.hint(for: $1, health: [])) }, page.next
        )
    }

    /// One notification's entry. Empty if retention has just removed the notification, or if it went to the user's device before the
    /// device was hers.
    private func notification(_ id: NotificationID) async throws -> [UInt8] {
        let hers: (Notification, JSON)? = try await engine.share(of: id, for: subject, app: app.name)
        return try await append((hers.map { [$0] } ?? []).filter { purposes.includes($0.0.purpose) }) { json, item in
            var notification: Notification = item.0
            let request: JSON = item.1
            // A request that only excludes her has no text, and a label is text too.
            if request["label"] == nil { notification.label = nil }
            notification.write(to: &json)
            Headline(of: request).write(to: &json)
            json.field("request", json: request)
        }
    }

    private func schedules(among all: [Schedule]) async throws -> [UInt8] {
        let hers: [(Schedule, JSON)] = try await engine.shares(of: all, for: subject, app: app.name)
        return try await append(hers) { $1.0.write(to: &$0, request: $1.1) }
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

extension UserHistory {
    fileprivate func write(to json: inout JSONWriter, within purposes: PurposeLimit) {
        json.field("former_tokens", each: formerBindings) { json, binding in
            json.field("token", binding.token?.text)
            json.field("device_id", binding.binding.device.description)
            json.field("ended_at", binding.endedAt)
        }
        json.field("set_aside", each: setAside) { json, own in
            json.field("device_id", own.device?.description)
            own.interests.write(to: &json)
        }
        json.field("counted_for_caps", each: capUses.filter { purposes.includes($0.purpose) }) { json, use in
            json.field("purpose", use.purpose.text)
            json.field("at", use.time)
        }
        json.field("audited", each: audited) { json, entry in
            json.field("action", entry.action.rawValue)
            json.field("at", entry.at)
        }
    }
}
