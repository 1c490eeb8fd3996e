import JSON
import Model

extension UnitOfWork {
    func erase(_ erasure: Erasure, from ids: [NotificationID]) throws {
        let requests: Deferred<[StoredRequest]> = try storage.lockAudiences(of: ids)
        try load(ids).get()
        let before: [StoredRequest] = try requests.get()
        for case let notification? in ids.map({ self[$0] }) where !notification.record.isFinished {
            try erase(erasure, fromWaitingWorkOf: notification)
        }
        var edited: [StoredRequest] = []
        var hersAlone: [NotificationID] = []
        for var request in before {
            guard let audience = Erasure.parse(request.audienceJSON, of: request.notification, logger: logger) else {
                continue
            }
            let then: Erasure = erasure.asOf(request.notification)
            if then.isAlone(in: audience) { hersAlone.append(request.notification) }
            request.audienceJSON = erasure.applied(to: then.applied(to: audience)).bytes
            edited.append(request)
        }
        try storage.saveAudiences(edited)
        try eraseMessages(of: hersAlone)
    }

    private func eraseMessages(of ids: [NotificationID]) throws {
        var requests: [StoredRequest] = try storage.messages(of: ids).get()
        for index in requests.indices {
            let id: NotificationID = requests[index].notification
            let message: JSON = Erasure.parse(requests[index].messageJSON, of: id, logger: logger) ?? [:]
            requests[index].messageJSON = Erasure.withoutText(message).bytes
            caches.dropMessage(of: id)
            if let notification = self[id] { cancel(notification) }
        }
        try storage.saveErasedMessages(requests)
    }

    /// What waits for her devices holds no name, and ends when it finds them gone.
    private func erase(_ erasure: Erasure, fromWaitingWorkOf notification: OpenNotification) throws {
        if notification.record.notification.reading.openParts > 0 {
            var parts: [FanOutPart] = try storage.lockNamedParts(of: notification.id).get()
            if let unplanned = parts.first(where: { $0.stage == .unplanned }) {
                try FanOutStep(self, notification).plan(unplanned)
                parts = try storage.lockNamedParts(of: notification.id).get()
            }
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
