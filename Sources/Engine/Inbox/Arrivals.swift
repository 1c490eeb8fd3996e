import Basics
import Model

/// Gives the users of an audience their items, and begins to watch those of an `unopened_after`.
struct Arrivals {
    /// One of a user's devices in an audience, or the user herself if she was named and has no device.
    private struct Member {
        let owner: Inbox.Owner
        let notification: OpenNotification
        let rules: ItemRules
        let device: Addressee?
        let isLeftOut: Bool
        let getsPush: Bool

        var isWatched: Bool { notification.record.notification.unopenedAfter != nil }
    }

    private let inboxes: InboxSet
    private var members: [Member] = []
    private var work: UnitOfWork { inboxes.work }

    init(_ inboxes: InboxSet) { self.inboxes = inboxes }

    /// Collects the users of these targets, each of which is about to become a push or an entry of the log.
    mutating func add(_ targets: [Target], of notification: OpenNotification) {
        guard let rules = work.itemRules(of: notification) else { return }
        members.reserveCapacity(members.count + targets.count)
        for target in targets {
            let device: Addressee? = target.device?.addressee
            guard let user = device?.device.user ?? target.user, target.outcome != .userChanged else { continue }
            // A named device that takes no push has not been judged by the filter.
            let isLeftOut: Bool =
                target.outcome == .skip(.filtered)
                || target.outcome == .skip(.noActiveDevice) && device.map(rules.admits) == false
            members.append(
                Member(
                    owner: Inbox.Owner(app: notification.record.app, user: user), notification: notification,
                    rules: rules,
                    device: device, isLeftOut: isLeftOut, getsPush: target.outcome.isPush))
        }
    }

    consuming func finish() throws {
        try inboxes.load(members.map(\.owner))
        // A notification made in this transaction has no receptions to load.
        try inboxes.loadReceptions(
            members.compactMap { $0.notification.loaded == nil ? nil : inboxes[$0.owner]?.key(for: $0.notification.id) }
        )
        let profiles: [Inbox.Owner: Addressee] = try work.profiles(
            of: members.filter { $0.device == nil || $0.rules.needsProfile }.map(\.owner))
        let devices: [Inbox.Owner: [Device]] = try work.newestDevices(
            of: members.filter { $0.isWatched && !$0.getsPush }.map(\.owner))
        var items = NewItems(inboxes)
        for member in members {
            guard let reader = profiles[member.owner] ?? member.device else { continue }
            if member.isWatched { try watch(member, as: reader, devices: devices[member.owner] ?? []) }
            guard member.notification.message?.hasInbox == true, !member.isLeftOut,
                member.device.map({ !member.rules.isOff(on: $0) }) ?? member.rules.admits(reader)
            else { continue }
            try give(member, as: reader, to: &items)
        }
        try items.write()
    }

    /// Starts watching a member. `Admission` never checks the opt-outs of a user who gets no push, so they are read from `devices` here.
    private func watch(_ member: Member, as reader: Addressee, devices: [Device]) throws {
        let entry: InboxSet.Entry = try inboxes.open(member.owner)
        let id: NotificationID = member.notification.id
        if entry[id] == nil { entry[id] = Reception(watching: entry.key(for: id)) }
        entry[id]?.watch?.expectOutcome(hasOptedOut: member.rules.isRefused(by: reader.person, on: devices))
        if member.device == nil, case let due = member.rules.due(for: reader), due > work.now {
            entry[id]?.watch?.expectOutcome()
            inboxes.schedule(.hourCame, for: entry, of: id, at: due)
        }
    }

    private func give(_ member: Member, as reader: Addressee, to items: inout NewItems) throws {
        let id: NotificationID = member.notification.id
        let due: Timestamp = member.rules.due(for: reader)
        guard due > work.now || !member.rules.isOff(for: reader.person) else { return }
        let entry: InboxSet.Entry = try inboxes.open(member.owner)
        var reception: Reception = entry[id] ?? Reception(key: entry.key(for: id))
        guard !exchange(&reception.hasItem, with: true) else { return }
        if due > work.now, member.notification.record.notification.inbox == .atLocalTime {
            reception.appearsAt = due
            inboxes.schedule(.appear, for: entry, of: id, at: due)
        } else if let item = member.rules.item(reception.key, for: reader, now: work.now) {
            items.add(item, dueAt: due)
        }
        entry[id] = reception
    }
}

extension UnitOfWork {
    /// Nil until its message has been loaded.
    func itemRules(of notification: OpenNotification) -> ItemRules? {
        notification.message.map {
            ItemRules(
                $0, collapseID: notification.collapseID, purpose: personRules(of: notification)?.purpose,
                start: rules(of: notification).span.first,
                policy: apps.policy(of: notification.record.app))
        }
    }

    func newestDevices(of owners: [Inbox.Owner]) throws -> [Inbox.Owner: [Device]] {
        var devices: [Inbox.Owner: [Device]] = [:]
        for (app, owners) in Dictionary(grouping: owners.distinct, by: \.app) {
            let found: [[Device]] = try storage.newestDevices(of: owners.map(\.user), app: app, limitEach: 20)
                .get()
            devices.merge(zip(owners, found)) { $1 }
        }
        return devices
    }

    /// Each user as her inbox sees her.
    func profiles(of owners: [Inbox.Owner]) throws -> [Inbox.Owner: Addressee] {
        var profiles: [Inbox.Owner: Addressee] = [:]
        for (app, owners) in Dictionary(grouping: owners.distinct, by: \.app) {
            for (owner, found) in zip(owners, try storage.profiles(of: owners.map(\.user), app: app).get()) {
                profiles[owner] = Addressee(user: owner.user, person: found.person, newestDevice: found.device)
            }
        }
        return profiles
    }
}
