import Basics
import Model

/// Takes pushes that are due, puts each before `Admission`, and gives the dispatcher those that may leave.
struct Claiming {
    struct Candidate {
        let push: QueuedPush
        let notification: OpenNotification
        let device: Recipient?
    }

    private let work: UnitOfWork

    init(_ work: UnitOfWork) { self.work = work }

    func claim(_ requests: [(queue: QueueID, limit: Int)]) throws {
        guard !requests.isEmpty else { return }
        try work.flushQueue()
        let answers: [Deferred<(pushes: [QueuedPush], nextDue: Timestamp?)>] = try requests.map {
            try work.storage.takeDue(from: $0.queue, now: work.now, limit: $0.limit)
        }
        var taken: [(app: AppID, pushes: [QueuedPush])] = []
        for (request, answer) in zip(requests, answers) {
            let (pushes, nextDue): ([QueuedPush], Timestamp?) = try answer.get()
            work.replaceDue(of: request.queue, with: nextDue, tookAny: !pushes.isEmpty)
            // With nothing left to overtake, the sends of this commit get the room that the queue did not use.
            if request.queue.lane.kind == .small, nextDue.map({ $0 > work.now }) ?? true {
                work.room[request.queue.lane] = request.limit - pushes.count
            }
            taken.append((request.queue.lane.app, pushes))
        }
        try admit(try candidates(of: taken))
    }

    private func candidates(of taken: [(app: AppID, pushes: [QueuedPush])]) throws -> [Candidate] {
        let ids: [NotificationID] = taken.flatMap { $0.pushes.map(\.notification) }
        let notifications: Deferred<Void> = try work.load(ids)
        let messages: Deferred<Void> = try work.loadMessages(ids)
        let devices: [Deferred<[Recipient?]>] = try taken.map { app, pushes in
            try work.storage.recipients(withIDs: pushes.compactMap(\.binding?.device), in: DeviceScope(app: app))
        }
        try notifications.get()
        try messages.get()
        var candidates: [Candidate] = []
        for (pushes, answer) in zip(taken.map(\.pushes), devices) {
            var found: IndexingIterator<[Recipient?]> = try answer.get().makeIterator()
            for push in pushes {
                let device: Recipient? = push.binding == nil ? nil : found.next() ?? nil
                guard let notification = work.removed(push) else { continue }
                candidates.append(Candidate(push: push, notification: notification, device: device))
            }
        }
        return candidates
    }

    /// The candidates are in no queue. Each ends up claimed, queued or logged.
    func admit(_ candidates: [Candidate]) throws {
        guard !candidates.isEmpty else { return }
        let storage: any Transaction = work.storage
        let paced: Deferred<Void> = try work.takePacers(
            of: candidates.indices.filter { candidates[$0].notification.message?.rate != nil }
                .map { candidates[$0].notification.id })
        var collapses: Collapses = try Collapses(of: candidates, in: storage)
        try paced.get()

        var claims: [QueuedPush] = []
        var handed: [Push] = []
        var tracked: [ReceiptRecord.Key] = []
        claims.reserveCapacity(candidates.count)
        handed.reserveCapacity(candidates.count)
        for index in candidates.indices {
            var push: QueuedPush = candidates[index].push
            let notification: OpenNotification = candidates[index].notification
            let facts: Admission.Facts = Admission.Facts(
                message: notification.message, isCancelled: notification.record.isCancelled,
                start: notification.record.start,
                device: candidates[index].device, collapseMark: collapses.mark(at: index))
            var pacer: Pacer? = facts.message?.rate == nil ? nil : work.pacers[notification.id]
            let decision: Admission.Decision = Admission.decide(push, facts, pacer: &pacer, now: work.now)
            if let pacer { work.pacers[notification.id] = pacer }

            switch (decision, facts.message) {
            case (.end(let status, let reason), _):
                work.end(push, of: notification, as: status, because: reason)
            case (.hold(let time), let message?):
                work.enqueue(Admission.held(push, until: time, lifetime: message.lifetime), of: notification)
            case (.send, let message?):
                // A device whose token has changed since gets the push at its new one.
                push.binding = facts.device?.binding
                claims.append(push)
                handed.append(prepare(push, message: message, device: facts.device))
                if let overtaken = collapses.leave(at: index, push: push, facts: facts) {
                    work.changes.withdrawals.pushes.insert(overtaken)
                }
                if message.isTracked, let device = push.binding?.device {
                    tracked.append(ReceiptRecord.Key(notification: push.notification, device: device))
                }
            case (_, nil):
                work.end(push, of: notification, as: .failed, because: .unreadable)
            }
        }
        try storage.addClaims(claims)
        try storage.save(collapses.changed)
        try storage.expectReceipts(tracked)
        work.handOver(handed, claimedAs: claims)
    }

    private func prepare(_ push: QueuedPush, message: Message, device: Recipient?) -> Push {
        var context: RenderContext = RenderContext(
            notification: push.notification, dueAt: push.firstDue, expiresAt: push.expiresAt)
        context.language = message.language(for: device?.locale)
        if message.isSealed { context.publicKey = device?.publicKey }
        var report: Report = push.report
        report.isMuted = device?.permissions?.deniesAlerts == true && message.showsAlert
        return Push(
            id: push.id, claim: Push.Claim(claimant: work.claimant, flow: push.queue.flow, due: push.due),
            message: message,
            token: device?.token ?? push.token ?? DeviceToken(stored: ""), binding: push.binding,
            knownEnvironment: device?.environment,
            reference: PushReference(push: push.id, salt: work.salt), context: context, report: report)
    }
}

/// The collapse marks of a list of candidates. A list without a `collapse_id` costs nothing.
private struct Collapses {
    /// By the candidate's place in the list.
    private var keys: [Int: CollapseMark.Key] = [:]
    private var marks: [CollapseMark.Key: CollapseMark] = [:]
    private var changedKeys: [CollapseMark.Key] = []

    init(of candidates: [Claiming.Candidate], in storage: any Transaction) throws {
        var last: (message: Message, digest: Int)?
        for index in candidates.indices {
            guard let message = candidates[index].notification.message, let id = message.collapseID else { continue }
            let push: QueuedPush = candidates[index].push
            let digest: Int =
                last?.message === message
                ? last?.digest ?? 0 : CollapseMark.Key.digest(ofCollapseID: id, app: push.queue.lane.app)
            last = (message, digest)
            keys[index] = CollapseMark.Key(collapse: digest, of: push)
        }
        guard !keys.isEmpty else { return }
        for mark in try storage.collapseMarks(candidates.indices.compactMap { keys[$0] }).get() {
            marks[mark.key] = mark
        }
    }

    var changed: [CollapseMark] { changedKeys.distinct.compactMap { marks[$0] } }

    func mark(at index: Int) -> CollapseMark? { keys.isEmpty ? nil : keys[index].flatMap { marks[$0] } }

    /// Gives the earlier push that this one has overtaken, if a dispatcher still holds it. It must not leave afterwards.
    mutating func leave(at index: Int, push: QueuedPush, facts: Admission.Facts) -> Int? {
        guard !keys.isEmpty, let key = keys[index], marks[key]?.push != push.id else { return nil }
        let mark: CollapseMark = CollapseMark(
            key: key, due: Admission.nominalDue(of: push, facts), notification: push.notification, push: push.id)
        changedKeys.append(key)
        return marks.updateValue(mark, forKey: key).flatMap { $0.isClaimed ? $0.push : nil }
    }
}
