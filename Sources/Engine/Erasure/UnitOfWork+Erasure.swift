import JSON
import Model

extension UnitOfWork {
    /// Erases the user from as many of the leading notifications as fit in `byteLimit`, and returns the rest. `all` must be ascending.
    func erase(_ erasure: Erasure, from all: [NotificationID], byteLimit: Int) throws -> [NotificationID] {
        // Two erasures must not edit one request at once.
        try storage.lockNotifications(all)
        var requests: [StoredRequest] = try storage.requests(all, with: .both, byteLimit: byteLimit).get()
        let last: NotificationID? = requests.reduce(0) { $0 + $1.size } > byteLimit ? requests.last?.notification : nil
        let ids: [NotificationID] = all.filter { $0.number <= last?.number ?? .max }
        try load(ids).get()
        for case let notification? in ids.map({ self[$0] }) where !notification.record.isFinished {
            try erase(erasure, fromWaitingWorkOf: notification)
        }
        var hersAlone: [NotificationID] = []
        for index in requests.indices {
            let id: NotificationID = requests[index].notification
            guard let notification = self[id],
                let audience = Erasure.parse(requests[index].audienceJSON, of: id, logger: logger)
            else { continue }
            let then: Erasure = try erasure.following(audience, in: storage, logger: logger).asOf(
                stamp: notification.record.stamp, of: id)
            let message: JSON = Erasure.parse(requests[index].messageJSON, of: id, logger: logger) ?? [:]
            let filter: JSON = message["where"] ?? .null
            requests[index].audienceJSON = erasure.applied(to: then.applied(to: audience)).bytes
            if then.isAlone(in: Erasure.blanking(requests[index].rejected, in: audience), filter: filter) {
                requests[index].messageJSON = Erasure.withoutText(message).bytes
                hersAlone.append(id)
                cancel(notification)
            } else if case let rest = erasure.applied(toFilter: filter), rest != filter {
                requests[index].messageJSON = message.replacing("where", with: rest).bytes
            }
        }
        for request in requests { caches.messages.remove(request.notification) }
        try storage.save(requests)
        try storage.removeLabels(of: hersAlone)
        return Array(all.dropFirst(ids.count))
    }

    func cancelPushes(toDeletedDevicesAt places: [QueuePlace]) throws {
        try load(places.map(\.notification)).get()
        try flushQueue()
        try cancel(try places.map(storage.takeQueued(at:)), because: .deviceDeleted)
    }

    /// Erases the user from a fan-out's parts and from queued pushes to unregistered tokens.
    private func erase(_ erasure: Erasure, fromWaitingWorkOf notification: OpenNotification) throws {
        if notification.record.notification.reading.openParts > 0 {
            let parts: [FanOutPart] = try storage.lockNamedParts(of: notification.id).get()
            try storage.save(
                parts.compactMap { part in
                    var edited: FanOutPart = part
                    edited.names = erasure.applied(to: part.names)
                    return edited.names.namedCount == part.names.namedCount ? nil : edited
                })
        }
        try flushQueue()
        for var push in try storage.takeQueued(of: notification.id, to: Array(erasure.tokens)).get()
        where removed(push) != nil {
            push.token = nil
            end(push, of: notification, as: .cancelled, because: .deviceDeleted)
        }
    }
}
