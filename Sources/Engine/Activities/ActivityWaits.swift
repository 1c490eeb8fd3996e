import Basics
import Model

/// Keeps the updates of a Live Activity in the queue until the activity's token is registered. Such a push has the reason `AwaitingToken`,
/// and is bound to one of the user's start tokens, which identifies her.
struct ActivityWaits {
    /// A named user for whom an update has found no token.
    struct Request {
        let user: Name
        let activity: Name
        let notification: OpenNotification
        let placement: Placement
    }

    private static let tokensOfOneUser: Int = 1000

    private let work: UnitOfWork
    private var starts: [Int: ActivityStart] = [:]

    init(_ work: UnitOfWork) { self.work = work }

    /// Records starts that have been queued. A start from another notification replaces the stored start, and supersedes its waiter.
    consuming func noteQueued(_ queued: [ActivityStart]) throws {
        guard !queued.isEmpty else { return }
        try lock(queued.map(\.key))
        let new: [ActivityStart] = queued.filter { starts[$0.key]?.notification != $0.notification }
        for start in new { starts[start.key] = start }
        try save(new.map(\.key))
    }

    consuming func noteAccepted(_ keys: [Int]) throws {
        guard !keys.isEmpty else { return }
        try lock(keys)
        let now: Timestamp = work.now
        for key in keys { starts[key]?.accept(now: now) }
        try save(keys)
    }

    /// Wakes the pushes that wait for these devices' tokens. Call it for devices that have just been registered or changed.
    consuming func noteTokens(of devices: some Sequence<StoredDevice>) throws {
        let keys: [Int] = devices.compactMap { stored in
            guard let activity = stored.device.activity, let user = stored.device.user else { return nil }
            return work.pseudonyms.of(activity: activity, user: user, app: stored.app)
        }
        guard !keys.isEmpty else { return }
        try lock(keys)
        try wake(starts.values.compactMap(\.waiter))
    }

    /// Queues a push for each request whose activity is being started, and returns the other requests.
    consuming func queue(_ requests: [Request]) throws -> [Request] {
        guard !requests.isEmpty else { return [] }
        let keys: [(own: Int, anybody: Int)] = requests.map { [pseudonyms = work.pseudonyms] in
            let app: AppID = $0.notification.record.app
            return (
                pseudonyms.of(activity: $0.activity, user: $0.user, app: app),
                pseudonyms.of(activity: $0.activity, user: nil, app: app)
            )
        }
        try lock(keys.flatMap { [$0, $1] })
        let phones: [[Recipient]] = try tokens(of: .liveActivityStart, for: requests.map { ($0.user, $0.notification) })
        var others: [Request] = []
        var begun: [Int] = []
        for (request, (key, phone)) in zip(requests, zip(keys, phones.map(\.last))) {
            if phone != nil, let large = starts[key.anybody], starts[key.own].map(isOpen) != true,
                work[large.notification]?.record.notification.reading.openParts ?? 0 > 0
            {
                starts[key.own] = ActivityStart(
                    key: key.own, notification: large.notification, closesAt: large.closesAt)
                begun.append(key.own)
            }
            guard let phone, starts[key.own].map(isOpen) == true, try queue(request, on: phone) else {
                others.append(request)
                continue
            }
        }
        try save(begun)
        return others
    }

    /// Returns the candidates that may go on: those that await no token, and those whose token has come, now bound to that token. The rest
    /// keep waiting or are ended.
    consuming func release(_ candidates: [Claiming.Candidate]) throws -> [Claiming.Candidate] {
        guard candidates.contains(where: \.push.awaitsToken) else { return candidates }
        let waits: [Wait] = try waits(of: candidates.filter(\.push.awaitsToken))
        try lock(waits.map(\.key))
        try chooseWaiters(among: waits)
        let tokens: [[Recipient]] = try tokens(
            of: .liveActivity, for: waits.map { ($0.user, $0.candidate.notification) })
        // The released pushes go first, since they are older than any other push for their tokens.
        return zip(waits, tokens).compactMap { wait, tokens in
            release(wait, to: tokens.last { $0.addressee?.device.activity == wait.activity })
        } + candidates.filter { !$0.push.awaitsToken }
    }

    private struct Wait {
        let candidate: Claiming.Candidate
        let user: Name
        let activity: Name
        let key: Int
        let waiter: ActivityStart.Waiter
    }

    /// Returns false if the app has no settings for Apple.
    private func queue(_ request: Request, on phone: Recipient) throws -> Bool {
        let record: NotificationRecord = request.notification.record
        guard let message = request.notification.message,
            let environment = work.apps.profiles[record.app]?.environment(for: .apns, preferring: phone.environment)
        else { return false }
        let lane = Lane(app: record.app, provider: .apns, environment: environment, kind: request.placement.kind)
        let due: Timestamp = min(record.start, work.now)
        var push = QueuedPush(
            id: try work.storage.nextID(.push), notification: record.id,
            queue: QueueID(lane: lane, flow: request.placement.flow),
            due: due, expiresAt: message.lifetime.deadline(from: due))
        push.binding = phone.binding
        push.report.reason = Reason.awaitingToken.rawValue
        request.notification.record.notification.counts.queued += 1
        work.enqueue(push, of: request.notification)
        return true
    }

    /// Makes a `Wait` for each candidate, but ends any that could never be sent, so that it supersedes nothing. A push is for the user of
    /// its binding even if she has since left that phone, because she may have another.
    private func waits(of candidates: [Claiming.Candidate]) throws -> [Wait] {
        let bindings: [BindingRecord] = try work.storage.bindings(candidates.compactMap(\.push.binding).distinct).get()
        let owners: [Binding: Name?] = Dictionary(bindings.map { ($0.binding, $0.user) }) { first, _ in first }
        let users: [Name?] = candidates.map { $0.push.binding.flatMap { owners[$0] } ?? nil }
        let phones: [[Recipient]] = try tokens(
            of: .liveActivityStart, for: zip(users, candidates).map { ($0 ?? Name(stored: ""), $1.notification) })
        return candidates.indices.compactMap { index in
            let (push, notification) = (candidates[index].push, candidates[index].notification)
            func end(as status: Delivery.Status, because reason: Reason) -> Wait? {
                work.end(push, of: notification, as: status, because: reason)
                return nil
            }
            if work.endUnsent(push, of: notification) { return nil }
            guard let update = notification.message?.liveActivity, let activity = update.activity else {
                return end(as: .failed, because: .unreadable)
            }
            guard let user = users[index], !phones[index].isEmpty else {
                return end(as: .cancelled, because: candidates[index].device == nil ? .deviceDeleted : .userChanged)
            }
            if let rules = work.personRules(of: notification), case let hers = phones[index].map(\.addressee) {
                if hers.allSatisfy(rules.isRefused) { return end(as: .skipped, because: .optedOut) }
                if hers.allSatisfy({ rules.leavesOut($0, start: notification.record.start) }) {
                    return end(as: .skipped, because: .filtered)
                }
            }
            return Wait(
                candidate: candidates[index], user: user, activity: activity,
                key: work.pseudonyms.of(activity: activity, user: user, app: notification.record.app),
                waiter: ActivityStart.Waiter(
                    push: push.id, notification: push.notification, due: push.firstDue, expiresAt: push.expiresAt,
                    isEnd: update.event == .end))
        }
    }

    /// Each user's active devices of this kind, oldest first.
    private func tokens(of kind: TokenKind, for users: [(Name, OpenNotification)]) throws -> [[Recipient]] {
        try users.map { user, notification in
            var scope = DeviceScope(app: notification.record.app)
            scope.kind = kind
            scope.widenFully()
            return try work.storage.recipients(ofUsers: [user], in: scope, limitEach: Self.tokensOfOneUser)
        }.flatMap { try $0.get() }
    }

    /// Gives each start its winning waiter. A displaced waiter is woken, so that it ends as superseded.
    private mutating func chooseWaiters(among waits: [Wait]) throws {
        var displaced: [ActivityStart.Waiter] = []
        var changed: [Int] = []
        for wait in waits {
            guard let start = starts[wait.key],
                !wait.candidate.notification.record.precedes(work[start.notification]?.record)
            else { continue }
            if let present = start.waiter {
                let isVoid: Bool =
                    present.expiresAt <= work.now || work[present.notification]?.record.isCancelled == true
                guard isVoid || wait.waiter.supersedes(present) else { continue }
                displaced.append(present)
            }
            starts[wait.key]?.waiter = wait.waiter
            changed.append(wait.key)
        }
        try save(changed)
        try wake(displaced)
    }

    private func release(_ wait: Wait, to device: Recipient?) -> Claiming.Candidate? {
        var push: QueuedPush = wait.candidate.push
        let notification: OpenNotification = wait.candidate.notification
        let start: ActivityStart? = starts[wait.key]
        if let start, start.waiter?.push != push.id {
            work.end(push, of: notification, as: .cancelled, because: .superseded)
        } else if let device {
            push.binding = device.binding
            push.report.reason = nil
            return Claiming.Candidate(push: push, notification: notification, device: device)
        } else if let start, isOpen(start) {
            push.due = start.nextLook(waitingSince: push.firstDue, now: work.now)
            push.queue.lane.kind = .deferred
            work.enqueue(push, of: notification)
        } else {
            work.end(push, of: notification, as: .skipped, because: .noActiveDevice)
        }
        return nil
    }

    private func wake(_ waiters: [ActivityStart.Waiter]) throws {
        guard !waiters.isEmpty else { return }
        try work.flushQueue()
        for taken in try waiters.map({ try work.storage.takeQueued(at: $0.place) }) {
            for var push in try taken.get() {
                guard let notification = work.removed(push) else { continue }
                if push.awaitsToken {
                    push.due = min(push.firstDue, work.now)
                    push.queue = QueueID(lane: push.queue.lane, flow: .shared)
                    push.queue.lane.kind = .small
                }
                work.enqueue(push, of: notification)
            }
        }
    }

    private func isOpen(_ start: ActivityStart) -> Bool {
        let record: NotificationRecord? = work[start.notification]?.record
        return start.isOpen(
            isSending: record.map { !$0.isFinished && !$0.isCancelled } ?? false, now: work.time.trusted)
    }

    /// Locks and loads the starts with these keys, and opens the notifications that they name.
    private mutating func lock(_ keys: [Int]) throws {
        for start in try work.storage.lockActivityStarts(keys.distinct).get() { starts[start.key] = start }
        try work.load(starts.values.flatMap { [$0.notification, $0.waiter?.notification].compactMap(\.self) }).get()
    }

    private func save(_ keys: [Int]) throws { try work.storage.save(keys.distinct.compactMap { starts[$0] }) }
}

extension QueuedPush {
    fileprivate var awaitsToken: Bool { report.reason == Reason.awaitingToken.rawValue }
}

extension NotificationRecord {
    /// Whether this notification was due before `other`.
    fileprivate func precedes(_ other: NotificationRecord?) -> Bool {
        other.map { (start, id.number) < ($0.start, $0.id.number) } ?? false
    }
}
