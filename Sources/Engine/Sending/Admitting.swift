import Basics
import Model

/// Puts pushes before `Admission`, and gives the dispatcher those that may leave.
struct Admitting {
    private let work: UnitOfWork

    init(_ work: UnitOfWork) { self.work = work }

    /// Each candidate ends up claimed, queued or logged. `inboxes` lets the caller pass inboxes that it has just read.
    func admit(_ candidates: [Claiming.Candidate], knowing inboxes: InboxSet? = nil) throws {
        guard !candidates.isEmpty else { return }
        let storage: any Transaction = work.storage
        let paced: Deferred<Void> = try work.takePacers(
            of: candidates.indices.filter { candidates[$0].notification.message?.rate != nil }
                .map { candidates[$0].notification.id })
        let rules: [PersonRules?] = personRules(of: candidates)
        let counted: Deferred<Accounts> = try takeAccounts(of: candidates, by: rules)
        let standings: [InboxStanding?] =
            !rules.contains { $0?.message.readsInbox == true }
            ? [] : try (inboxes ?? InboxSet(work)).standings(of: candidates)
        var collapses = try Collapses(of: candidates, in: work)
        var accounts: Accounts = try counted.get()
        try paced.get()
        try findReservations(in: &accounts, &collapses, of: candidates, by: rules)

        var claims: [QueuedPush] = []
        var handed: [Push] = []
        var tracked: [ReceiptRecord] = []
        claims.reserveCapacity(candidates.count)
        handed.reserveCapacity(candidates.count)
        for index in candidates.indices where !candidates[index].isQueued {
            var push: QueuedPush = candidates[index].push
            let notification: OpenNotification = candidates[index].notification
            let facts = Admission.Facts(
                message: notification.message, isCancelled: notification.record.isCancelled,
                start: notification.record.start, device: candidates[index].device,
                standing: collapses.standing(at: index), personRules: rules.isEmpty ? nil : rules[index],
                topics: candidates[index].topics, isPaused: notification.record.isPaused,
                tokenChange: candidates[index].tokenChange, inbox: standings.isEmpty ? nil : standings[index])
            Lateness.correct(
                &push, facts, meantAt: work.rules(of: notification).meantTime(for: facts.device), at: work.time)
            var budgets = Admission.Budgets(
                pacer: facts.message?.rate == nil ? nil : work.pacers[notification.id], account: accounts[index])
            let decision: Admission.Decision = Admission.decide(push, facts, budgets: &budgets, at: work.time)
            if let pacer = budgets.pacer { work.pacers[notification.id] = pacer }
            if let account = budgets.account {
                accounts.update(account, of: index, hasRecord: facts.device?.person != nil)
            }
            guard decision == .send || decision == .sendSilently, let shared = facts.message else {
                work.changes.keptBack[push.queue.lane] += 1
                if let held = keepBack(push, of: notification, by: decision, facts) {
                    collapses.noteWaiting(held, at: index)
                }
                continue
            }

            // If the device's token has changed since the push was queued, use the new token.
            push.binding = facts.device?.binding
            if shared.rate != nil { push.expiresAt = min(push.expiresAt, shared.lifetime.deadline(from: work.now)) }
            push.queuedAt = work.now
            push.report.noteLeaving(shared, facts)
            claims.append(push)
            let own: Message? = facts.personRules?.tailored(
                for: facts.device?.addressee, badge: shared.countsUnread ? facts.inbox?.unread : budgets.account?.badge,
                isSilent: decision == .sendSilently)
            handed.append(
                Push(
                    push, message: own ?? shared, device: facts.device,
                    footprint: Footprint(messageBytes: notification.messageBytes ?? 0, isTailored: own != nil),
                    claimant: work.claimant, salt: work.salt,
                    purposeChannel: facts.personRules?.purpose?.androidChannel,
                    reservation: .of(
                        ledger: budgets.account?.ledger.id, mark: collapses.reserve(for: push, at: index))))
            if shared.isTracked, let binding = push.binding {
                let key = ReceiptRecord.Key(notification: push.notification, device: binding.device)
                tracked.append(ReceiptRecord(key: key, bindingVersion: binding.version, leftAt: work.now))
            }
        }
        work.changes.withdrawals.pushes.formUnion(collapses.overtaken)
        try storage.addClaims(claims)
        try storage.save(collapses.changed)
        try accounts.save(to: storage)
        try storage.expect(tracked)
        work.handOver(handed)
    }

    /// Logs or queues a push that must not leave now. Returns the queued push if it waits for a time, and nil if it ended or is paused.
    private func keepBack(
        _ push: QueuedPush, of notification: OpenNotification, by decision: Admission.Decision, _ facts: Admission.Facts
    ) -> QueuedPush? {
        var held: QueuedPush = push
        if held.report.reason == Reason.quietHours.rawValue { held.report.reason = nil }
        switch (decision, facts.message) {
        case (.end(let status, .quietHours), _):
            held.report.detail = facts.personRules?.caveat(for: facts.device?.addressee)
            work.end(held, of: notification, as: status, because: .quietHours)
            return nil
        case (.end(let status, let reason), _):
            work.end(push, of: notification, as: status, because: reason)
            return nil
        case (.hold(let time), let message?):
            held = Admission.held(held, until: time, lifetime: message.lifetime)
        case (.holdForQuietHours(let time), let message?):
            held.report.detail = facts.personRules?.caveat(for: facts.device?.addressee)
            held = Admission.held(held, forQuietHoursUntil: time, message: message)
        case (.holdUntilResumed, _):
            held.queue = QueueID(lane: push.queue.lane, flow: .paused(notification.id.number))
        case (.retry(let time), _):
            held.due = time
        case (.send, _), (.sendSilently, _), (_, nil):
            work.end(held, of: notification, as: .failed, because: .unreadable)
            return nil
        }
        work.enqueue(held, of: notification)
        return decision == .holdUntilResumed ? nil : held
    }

    /// The rules for each candidate. Empty when no message depends on the person.
    private func personRules(of candidates: [Claiming.Candidate]) -> [PersonRules?] {
        guard candidates.indices.contains(where: { candidates[$0].notification.message?.dependsOnPerson == true })
        else { return [] }
        var last: (notification: OpenNotification, rules: PersonRules?)?
        return candidates.indices.map { index in
            let notification: OpenNotification = candidates[index].notification
            if last?.notification !== notification { last = (notification, work.personRules(of: notification)) }
            return candidates[index].isQueued ? nil : last?.rules
        }
    }

    private func takeAccounts(of candidates: [Claiming.Candidate], by rules: [PersonRules?]) throws -> Deferred<
        Accounts
    > {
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

    /// Finds out which of the cap uses and collapse marks that could stop a candidate belong to pushes that have yet to leave.
    private func findReservations(
        in accounts: inout Accounts, _ collapses: inout Collapses, of candidates: [Claiming.Candidate],
        by rules: [PersonRules?]
    ) throws {
        let holders: [Int] = accounts.holders(cappingBy: rules, now: work.now) + collapses.holders
        let contenders: [CollapseMark.Contender] = collapses.contenders
        var (claimed, queued): (Set<Int>, [QueuedPush]) = ([], [])
        if !holders.isEmpty || !contenders.isEmpty {
            if !contenders.isEmpty { try work.flushQueue() }
            let answers = (try work.storage.claimed(among: holders), try work.storage.queued(contenders))
            (claimed, queued) = (try answers.0.get(), try answers.1.get())
        }
        accounts.note(claimed: claimed)
        collapses.note(claimed: claimed, queued: queued, candidates: candidates)
    }
}

extension Report {
    /// Drops the reason of a hold that is over, and notes what may keep the recipient from seeing the push as it was meant.
    fileprivate mutating func noteLeaving(_ message: Message, _ facts: Admission.Facts) {
        if reason == Reason.quietHours.rawValue { reason = nil }
        if !message.content.translations.isEmpty, detail == nil {
            detail = Caveat.locale(facts.device?.locale ?? facts.device?.person?.locale)
        }
        guard let permissions = facts.device?.permissions else { return }
        isMuted = permissions.deniesAlerts && message.showsAlert
        guard facts.device?.provider == .fcm else { return }
        detail =
            Caveat.channel(of: message, else: facts.personRules?.purpose?.androidChannel, on: permissions) ?? detail
    }
}
