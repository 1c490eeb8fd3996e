import Basics
import EventLoop
import JSON
import Model

/// The events that webhooks are to be told. All but health are stored by the commit that causes them.
@Loop
package protocol Outbox: AnyObject, Sendable {
    func take(_ turn: OutboxTurn, app: String) async throws -> (events: [Event], nextDue: Timestamp?)
    /// By webhook.
    func waitingEvents(app: String) async throws -> [String: Int]
}

extension Engine: Outbox {
    package func announce(_ health: Health) async throws {
        let app: AppID = try id(of: health.route.app)
        try await write(for: app) {
            $0.announce(.appHealth, about: nil, health: JSONWriter.object(health.write), app: app)
        }
    }

    package func take(_ turn: OutboxTurn, app: String) async throws -> (events: [Event], nextDue: Timestamp?) {
        let appID: AppID = try id(of: app)
        let cost: Int = 1 + (turn.delivered.count + turn.failed.count + turn.limit) / 4
        let (records, nextDue): ([EventRecord], Timestamp?) = try await write(for: appID, rows: cost) { work in
            try work.storage.removeEvents(turn.delivered)
            try work.storage.postponeEvents(turn.failed)
            let taken: Deferred<[EventRecord]> = try work.storage.takeDueEvents(
                hook: turn.hook, app: appID, now: work.now, leaseEnd: work.now + OutboxTurn.lease, limit: turn.limit)
            let nextDue: Deferred<Timestamp?> = try work.storage.nextEventDue(hook: turn.hook, app: appID)
            return (try taken.get(), try nextDue.get())
        }
        guard !records.isEmpty else { return ([], nextDue) }
        let now: Timestamp = commits.readClock().trusted
        let current: [EventRecord] = records.filter { now - $0.createdAt < Event.lifetime }
        let events: [Event] = try await search(in: app) { try $0.events(of: current) }
        // The others are too old, or about something that has since been deleted.
        let givenUp: [Int] = Array(Set(records.map(\.id)).subtracting(events.map(\.id)))
        if !givenUp.isEmpty { try await write(for: appID) { try $0.storage.removeEvents(givenUp) } }
        return (events, nextDue)
    }

    package func waitingEvents(app: String) async throws -> [String: Int] {
        try await search(in: app) { try $0.reader.eventCounts(app: $0.app) }
    }
}

extension Search {
    /// Each with its subject as it now stands.
    fileprivate func events(of records: [EventRecord]) throws -> [Event] {
        func ids(_ kind: Event.Kind) -> [Int] { records.filter { $0.kind == kind }.compactMap(\.subject).distinct }
        var subjects: [Event.Kind: [Int: Event.Subject]] = [:]
        for device in try reader.devices(ids(.deviceRetired).map(DeviceID.init), app: app) {
            subjects[.deviceRetired, default: [:]][device.id.number] = .device(device)
        }
        let failed: [(id: Int, item: Delivery)] = try logged(ids(.deliveryFailed))
        for (id, delivery) in zip(failed.map(\.id), try described(failed.map(\.item))) {
            subjects[.deliveryFailed, default: [:]][id] = .delivery(delivery)
        }
        for notification in try reader.notifications(ids(.notificationDone).map(NotificationID.init), app: app) {
            subjects[.notificationDone, default: [:]][notification.id.number] = .notification(notification)
        }
        return try records.compactMap { record in
            let subject: Event.Subject? =
                try record.health.map { .health(try JSON(parsing: $0)) }
                ?? record.subject.flatMap { subjects[record.kind]?[$0] }
            return subject.map {
                Event(
                    id: record.id, reference: PushReference(push: -record.id, salt: salt), kind: record.kind,
                    subject: $0,
                    createdAt: record.createdAt, failures: record.failures)
            }
        }
    }
}
