import Basics
import Model

/// Takes pushes that are due, puts each before `Admission`, and gives the dispatcher those that may leave.
struct Claiming {
    struct Candidate {
        let push: QueuedPush
        let notification: OpenNotification
        let device: Recipient?
        /// For these two, see `Admission.Facts`.
        var topics: Set<Name>?
        var tokenChange: Admission.TokenChange?
    }

    private let work: UnitOfWork

    init(_ work: UnitOfWork) { self.work = work }

    /// The pushes that one queue has given up, with the questions about them that are on their way.
    private struct Batch {
        let queue: QueueID
        let pushes: [QueuedPush]
        let meter: Meter
        let devices: Deferred<[Recipient?]>
        let tokens: Deferred<[NamedToken]>
    }

    func claim(_ requests: [(queue: QueueID, limit: Int, meter: Meter)]) throws {
        guard !requests.isEmpty else { return }
        try work.load(requests.compactMap(\.queue.flow.pausedNotification)).get()
        let requests: [(queue: QueueID, limit: Int, meter: Meter)] = requests.filter {
            $0.queue.flow.pausedNotification.flatMap { work[$0] }?.record.isPaused != true
        }
        try work.flushQueue()
        let answers: [Deferred<(pushes: [QueuedPush], nextDue: Timestamp?)>] = try requests.map {
            try work.storage.takeDue(from: $0.queue, now: work.now, limit: $0.limit)
        }
        let taken: [(pushes: [QueuedPush], nextDue: Timestamp?)] = try answers.map { try $0.get() }
        var batches: [Batch] = []
        for ((queue, limit, meter), (pushes, nextDue)) in zip(requests, taken) {
            work.replaceDue(of: queue, with: nextDue, tookAny: !pushes.isEmpty)
            // With nothing left to overtake, the sends of this commit get the room that the queue did not use.
            if queue.lane.kind == .small, nextDue.map({ $0 > work.now }) ?? true {
                work.room[queue.lane] = limit - pushes.count
            }
            meter.spend(rows: pushes.count)
            let devices: Deferred<[Recipient?]> = try work.storage.recipients(
                withIDs: pushes.compactMap(\.binding?.device), in: scope(for: pushes, app: meter.app))
            let tokens: Deferred<[NamedToken]> = try news(ofTokensIn: pushes, app: meter.app)
            batches.append(Batch(queue: queue, pushes: pushes, meter: meter, devices: devices, tokens: tokens))
        }
        try loadRequests(for: batches)
        try admit(try batches.flatMap(candidates))
    }

    private func loadRequests(for batches: [Batch]) throws {
        var loads: [Deferred<Void>] = [try work.load(batches.flatMap { $0.pushes.map(\.notification) })]
        for batches in Dictionary(grouping: batches, by: \.meter.grant.line).values {
            let pushes: [QueuedPush] = batches.flatMap(\.pushes)
            loads.append(try work.loadMessages(pushes.lazy.map(\.notification), within: batches[0].meter))
            loads.append(
                try work.loadGroups(pushes.lazy.filter(\.isByTopic).map(\.notification), within: batches[0].meter))
        }
        for load in loads { try load.get() }
    }

    /// Pushes for which the grant has no memory go back to their places in the queue.
    private func candidates(of batch: Batch) throws -> [Candidate] {
        var found: IndexingIterator<[Recipient?]> = try batch.devices.get().makeIterator()
        var news: IndexingIterator<[NamedToken]> = try batch.tokens.get().makeIterator()
        var candidates: [Candidate] = []
        for push in batch.pushes {
            let device: Recipient? = push.binding == nil ? nil : found.next() ?? nil
            let since: NamedToken? = push.token == nil ? nil : news.next()
            guard let notification = work.removed(push) else { continue }
            let groups: AudienceGroups?? =
                push.isByTopic ? work.caches.groups.use(push.notification)?.value : .some(nil)
            guard let groups, batch.meter.reserve(pushOf: notification) else {
                work.enqueue(push, of: notification)
                work.room[batch.queue.lane] = 0
                continue
            }
            candidates.append(
                since.map { candidate(push, of: notification, toTokenWith: $0) }
                    ?? Candidate(push: push, notification: notification, device: device, topics: groups?.topicSet))
        }
        return candidates
    }

    /// What has become of the tokens that were not registered when their pushes were queued.
    private func news(ofTokensIn pushes: [QueuedPush], app: AppID) throws -> Deferred<[NamedToken]> {
        var scope = DeviceScope(app: app)
        scope.widenFully()
        return try work.storage.look(upTokens: pushes.compactMap(\.token), in: scope, work.pseudonyms)
    }

    /// If the token has been registered meanwhile, the push is from now on its device's.
    private func candidate(_ push: QueuedPush, of notification: OpenNotification, toTokenWith news: NamedToken)
        -> Candidate
    {
        let stamp: Stamp = notification.record.stamp
        guard let device = news.device, device.isStillMeant(by: stamp, work.pseudonyms) else {
            let hasUserLeft: Bool = news.device != nil || news.former?.tenures.start ?? .min > stamp
            let change: Admission.TokenChange? =
                hasUserLeft ? .userLeft : news.former?.hasOptedOut == true ? .optedOut : nil
            return Candidate(push: push, notification: notification, device: nil, tokenChange: change)
        }
        var bound: QueuedPush = push
        bound.binding = device.binding
        bound.token = nil
        return Candidate(push: bound, notification: notification, device: device)
    }

    /// The devices are asked for together with the messages. So for a message that is not cached, all may be needed.
    private func scope(for pushes: [QueuedPush], app: AppID) -> DeviceScope {
        var scope = DeviceScope(app: app)
        scope.isWhole = pushes.contains(where: \.isByTopic)
        for id in pushes.lazy.map(\.notification).sortedOnce {
            if let message = work.caches.messages.use(id)?.value ?? nil {
                scope.widen(for: message)
            } else {
                scope.widenFully()
            }
        }
        return scope
    }

    /// The candidates are in no queue. Each ends up claimed, queued or logged.
    func admit(_ candidates: [Candidate]) throws {
        guard !candidates.isEmpty else { return }
        let storage: any Transaction = work.storage
        let paced: Deferred<Void> = try work.takePacers(
            of: candidates.indices.filter { candidates[$0].notification.message?.rate != nil }
                .map { candidates[$0].notification.id })
        let rules: [PersonRules?] = personRules(of: candidates)
        let counted: Deferred<Accounts> = try takeAccounts(of: candidates, by: rules)
        var collapses = try Collapses(of: candidates, in: storage)
        var accounts: Accounts = try counted.get()
        try paced.get()

        var claims: [QueuedPush] = []
        var handed: [Push] = []
        var tracked: [ReceiptRecord] = []
        claims.reserveCapacity(candidates.count)
        handed.reserveCapacity(candidates.count)
        for index in candidates.indices {
            var push: QueuedPush = candidates[index].push
            let notification: OpenNotification = candidates[index].notification
            let facts = Admission.Facts(
                message: notification.message, isCancelled: notification.record.isCancelled,
                start: notification.record.start, device: candidates[index].device,
                collapseMark: collapses.mark(at: index), personRules: rules.isEmpty ? nil : rules[index],
                topics: candidates[index].topics, isPaused: notification.record.isPaused,
                tokenChange: candidates[index].tokenChange)
            var budgets = Admission.Budgets(
                pacer: facts.message?.rate == nil ? nil : work.pacers[notification.id], account: accounts[index])
            let decision: Admission.Decision = Admission.decide(push, facts, budgets: &budgets, now: work.now)
            if let pacer = budgets.pacer { work.pacers[notification.id] = pacer }
            if let account = budgets.account {
                accounts.update(account, of: index, hasRecord: facts.device?.person != nil)
            }
            // An earlier hold is over, and says nothing of what follows.
            if push.report.reason == Reason.quietHours.rawValue { push.report.reason = nil }

            switch (decision, facts.message) {
            case (.end(let status, .quietHours), _):
                push.report.detail = facts.personRules?.caveat(for: facts.device?.addressee)
                work.end(push, of: notification, as: status, because: .quietHours)
            case (.end(let status, let reason), _):
                work.end(candidates[index].push, of: notification, as: status, because: reason)
            case (.hold(let time), let message?):
                work.enqueue(Admission.held(push, until: time, lifetime: message.lifetime), of: notification)
            case (.holdForQuietHours(let time), let message?):
                push.report.detail = facts.personRules?.caveat(for: facts.device?.addressee)
                work.enqueue(Admission.held(push, forQuietHoursUntil: time, message: message), of: notification)
            case (.holdUntilResumed, _):
                push.queue = QueueID(lane: push.queue.lane, flow: .paused(notification.id.number))
                work.enqueue(push, of: notification)
            case (.retry(let time), _):
                push.due = time
                work.enqueue(push, of: notification)
            case (.send, let shared?), (.sendSilently, let shared?):
                // A device whose token has changed since gets the push at its new one.
                push.binding = facts.device?.binding
                let own: Message? = facts.personRules?.tailored(
                    for: facts.device?.addressee, badge: budgets.account?.badge, isSilent: decision == .sendSilently)
                if !shared.content.translations.isEmpty, push.report.detail == nil {
                    push.report.detail = Caveat.locale(facts.device?.locale ?? facts.device?.person?.locale)
                }
                claims.append(push)
                push.report.isMuted = facts.device?.permissions?.deniesAlerts == true && shared.showsAlert
                let footprint = Footprint(messageBytes: notification.messageBytes ?? 0, isTailored: own != nil)
                handed.append(
                    Push(
                        push, message: own ?? shared, device: facts.device, footprint: footprint,
                        claimant: work.claimant, salt: work.salt))
                if let overtaken = collapses.leave(at: index, push: push, facts: facts) {
                    work.changes.withdrawals.pushes.insert(overtaken)
                }
                if shared.isTracked, let binding = push.binding {
                    let key = ReceiptRecord.Key(notification: push.notification, device: binding.device)
                    tracked.append(ReceiptRecord(key: key, bindingVersion: binding.version))
                }
            case (_, nil):
                work.end(push, of: notification, as: .failed, because: .unreadable)
            }
        }
        try storage.addClaims(claims)
        try storage.save(collapses.changed)
        try accounts.save(to: storage)
        try storage.expect(tracked)
        work.handOver(handed)
    }

    /// For each candidate. Empty when no message depends on the person.
    private func personRules(of candidates: [Candidate]) -> [PersonRules?] {
        guard candidates.indices.contains(where: { candidates[$0].notification.message?.dependsOnPerson == true })
        else { return [] }
        var last: (notification: OpenNotification, rules: PersonRules?)?
        return candidates.indices.map { index in
            let notification: OpenNotification = candidates[index].notification
            if last?.notification !== notification {
                let policy: PeoplePolicy = work.apps.policy(of: notification.record.app)
                last = (
                    notification,
                    notification.message.flatMap {
                        PersonRules(of: $0, under: policy, wasOptIn: notification.record.isOptIn)
                    }
                )
            }
            return last?.rules
        }
    }

    private func takeAccounts(of candidates: [Candidate], by rules: [PersonRules?]) throws -> Deferred<Accounts> {
        guard rules.contains(where: { $0?.needsLedger == true }) else { return Deferred(ready: Accounts()) }
        let keys: [Account.Key?] = zip(candidates, rules).map { candidate, rules in
            guard rules?.needsLedger == true,
                let person = candidate.device?.addressee?.id ?? candidate.push.token.map(PersonID.token)
            else { return nil }
            return Account.Key(
                app: candidate.push.queue.lane.app, person: person, notification: candidate.notification.id)
        }
        return try Accounts.take(keys, from: work.storage)
    }
}
