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

    func claim(_ requests: [(queue: QueueID, limit: Int)]) throws {
        guard !requests.isEmpty else { return }
        try work.load(requests.compactMap(\.queue.flow.pausedNotification)).get()
        let requests: [(queue: QueueID, limit: Int)] = requests.filter {
            $0.queue.flow.pausedNotification.flatMap { work[$0] }?.record.isPaused != true
        }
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
        let groups: Deferred<Void> = try work.loadGroups(
            taken.flatMap { $0.pushes.lazy.filter(\.isByTopic).map(\.notification) })
        let devices: [Deferred<[Recipient?]>] = try taken.map { app, pushes in
            try work.storage.recipients(withIDs: pushes.compactMap(\.binding?.device), in: scope(for: pushes, app: app))
        }
        let tokens: [Deferred<[NamedToken]>] = try taken.map { try news(ofTokensIn: $1, app: $0) }
        try notifications.get()
        try messages.get()
        try groups.get()
        var candidates: [Candidate] = []
        for index in taken.indices {
            var found: IndexingIterator<[Recipient?]> = try devices[index].get().makeIterator()
            var news: IndexingIterator<[NamedToken]> = try tokens[index].get().makeIterator()
            for push in taken[index].pushes {
                let device: Recipient? = push.binding == nil ? nil : found.next() ?? nil
                let since: NamedToken? = push.token == nil ? nil : news.next()
                guard let notification = work.removed(push) else { continue }
                if let since {
                    candidates.append(candidate(push, of: notification, toTokenWith: since))
                    continue
                }
                let topics: Set<Name>? = push.isByTopic ? work.caches.groups[push.notification]?.topicSet : nil
                candidates.append(Candidate(push: push, notification: notification, device: device, topics: topics))
            }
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
        var scope: DeviceScope = DeviceScope(app: app)
        scope.isWhole = pushes.contains(where: \.isByTopic)
        for id in pushes.lazy.map(\.notification).sortedOnce {
            if let message = work.caches.messages[id]?.message { scope.widen(for: message) } else { scope.widenFully() }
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
        var collapses: Collapses = try Collapses(of: candidates, in: storage)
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
            let facts: Admission.Facts = Admission.Facts(
                message: notification.message, isCancelled: notification.record.isCancelled,
                start: notification.record.start, device: candidates[index].device,
                collapseMark: collapses.mark(at: index), personRules: rules.isEmpty ? nil : rules[index],
                topics: candidates[index].topics, isPaused: notification.record.isPaused,
                tokenChange: candidates[index].tokenChange)
            var budgets: Admission.Budgets = Admission.Budgets(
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
                push.queue = QueueID(lane: push.queue.lane, flow: Flow(pausing: notification.id))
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
                handed.append(prepare(push, message: own ?? shared, device: facts.device))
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
        work.handOver(handed, claimedAs: claims)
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

    private func prepare(_ push: QueuedPush, message: Message, device: Recipient?) -> Push {
        var context: RenderContext = RenderContext(
            notification: push.notification, dueAt: push.firstDue, expiresAt: push.expiresAt)
        context.language = message.language(for: device?.locale ?? device?.person?.locale)
        if message.isSealed { context.publicKey = device?.publicKey }
        var report: Report = push.report
        report.isMuted = device?.permissions?.deniesAlerts == true && message.showsAlert
        let claim: Push.Claim = Push.Claim(
            claimant: work.claimant, flow: push.queue.flow, due: push.due, isByTopic: push.isByTopic,
            person: message.dependsOnPerson ? device?.addressee?.id.digest : nil)
        return Push(
            id: push.id, claim: claim, message: message, token: device?.token ?? push.token ?? DeviceToken(stored: ""),
            subscriptionKeys: device?.subscriptionKeys, binding: push.binding, knownEnvironment: device?.environment,
            reference: PushReference(push: push.id, salt: work.salt), context: context, report: report)
    }
}
