import Basics
import Engine
import Model

struct StoredApp: Sendable {
    let id: Int
    let profile: AppProfile
}

/// The one connection that writes, and what it keeps in memory between commits. It belongs to one worker.
/// Its work is in the `Writer+…` files; this one holds the transaction around it.
final class Writer: @unchecked Sendable {
    /// What a failed transaction must put back.
    struct State {
        /// Apps whose fan-outs wait for their queue to shrink.
        var stalled: Set<String> = []
        /// Those that have left the settings too, whose pushes under way must still be settled.
        var apps: [String: StoredApp] = [:]
        /// Those in the settings, by id.
        var configured: [Int: StoredApp] = [:]
    }

    let database: Database
    let coordinator: any Coordinator
    let salt: Int
    var state: State = State()
    var changes: Changes = Changes()
    var notifications: NotificationCache = NotificationCache()
    /// When the lanes written to in this transaction are due, until `changes` is told.
    var due: [LaneKey: Int] = [:]
    /// What this transaction has logged. Outcomes come in runs, so only the last is added to.
    var tallies: [(app: Int, tally: Tally)] = []
    /// How far retention has got among the notifications, some of which it must pass over.
    var prunedUpTo: Int = 0

    init(_ database: Database, coordinator: any Coordinator) throws {
        self.database = database
        self.coordinator = coordinator
        guard let salt = try database.sql("SELECT salt FROM counters").first({ $0.int() }) else {
            throw DatabaseError.damaged("no counters")
        }
        self.salt = salt
    }

    /// Runs `work` in one transaction, perhaps more than once, and returns what it changed once that is on disk.
    func commit(isExclusive: Bool = true, _ work: () throws -> Void) throws -> Changes {
        let before = state
        var isRepeat = false
        func forget() {
            (state, changes, due, tallies, notifications) = (before, Changes(), [:], [], NotificationCache())
            coordinator.end(isCommitted: false)
        }
        do {
            try database.transaction(writing: true) {
                if exchange(&isRepeat, with: true) { forget() }
                try coordinator.begin(isExclusive: isExclusive)
                try work()
                try saveNotifications()
                try coordinator.prepareToCommit()
                try saveTallies()
                announceWork()
                try coordinator.publish(changes)
            }
        } catch {
            forget()
            throw error
        }
        coordinator.end(isCommitted: true)
        if coordinator.isShared { notifications = NotificationCache() } else { notifications.trim() }
        return exchange(&changes, with: Changes())
    }

    func configure(_ profiles: [AppProfile]) throws -> [String: StoredApp] {
        state.configured = [:]
        for profile in profiles {
            try database.sql("INSERT INTO apps (name) SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM apps WHERE name = ?1)")
                .bind(profile.name).run()
            guard let id = try database.sql("SELECT id FROM apps WHERE name = ?").bind(profile.name).first({ $0.int() })
            else { continue }
            state.apps[profile.name] = StoredApp(id: id, profile: profile)
            state.configured[id] = state.apps[profile.name]
        }
        return state.apps
    }

    /// Nil for an app that is not in the settings.
    func app(withID id: Int) -> StoredApp? { state.configured[id] }

    private func announceWork() {
        for (key, time) in exchange(&due, with: [:]) {
            if let app = app(withID: key.app) {
                changes.due[key.lane(of: app.profile.name)] = Timestamp(milliseconds: time)
            }
        }
        for name in state.stalled where state.apps[name].map(hasRoomToExpand) != false {
            state.stalled.remove(name)
            changes.expanding.insert(name)
        }
    }
}
