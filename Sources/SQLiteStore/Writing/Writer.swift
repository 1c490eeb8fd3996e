import Basics
import Domain

struct StoredApp: Sendable {
    let id: Int
    let profile: AppProfile
}

/// The one connection that writes, and what it keeps in memory between commits. It belongs to one worker.
/// Its work is in the `Writer+…` files; this one holds the transaction around it.
final class Writer: @unchecked Sendable {
    /// What a failed transaction must put back.
    struct State {
        var counters: Counters
        var claims: [LaneKey: LaneClaims] = [:]
        /// Rows in the queue, by app.
        var queued: [Int: Int] = [:]
        /// Apps whose fan-outs wait for their queue to shrink.
        var stalled: Set<String> = []
        var apps: [String: StoredApp] = [:]
        /// Of the apps that have any, by id.
        var hooks: [Int: [Event.Kind: [String]]] = [:]
    }

    struct Counters: Equatable {
        var device: Int
        var notification: Int
        var push: Int
        var delivery: Int
        var schedule: Int
        var event: Int
    }

    let database: Database
    let salt: Int
    var state: State
    var changes: Changes = Changes()
    var notifications: NotificationCache = NotificationCache()
    /// When the lanes written to in this transaction are due, until `changes` is told.
    var due: [LaneKey: Int] = [:]
    /// What this transaction has logged. Outcomes come in runs, so only the last is added to.
    var tallies: [(app: Int, tally: Tally)] = []
    /// How far retention has got among the notifications, some of which it must pass over.
    var prunedUpTo: Int = 0

    init(path: String, migrations: Migrations) throws {
        database = try Database(path: path, isReadOnly: false)
        try migrations.checkCanOpen(database)
        guard try database.sql("PRAGMA journal_mode = WAL").first({ $0.text() }) == "wal" else {
            throw StoreUnavailable("its file system cannot hold a write-ahead log. Put it on a local disk.")
        }
        // FULL is what makes a commit survive a power cut in WAL mode.
        try database.execute(
            """
            PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size =
                -32768;
            PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864
            """)
        try migrations.apply(to: database)
        // Whoever claimed these is gone.
        try database.execute("UPDATE events SET due = 0, is_claimed = 0 WHERE is_claimed = 1")
        let stored = try database.sql(
            "SELECT device, notification, push, delivery, schedule, event, salt FROM counters"
        ).first {
            (
                Counters(
                    device: $0.int(), notification: $0.int(), push: $0.int(), delivery: $0.int(), schedule: $0.int(),
                    event: $0.int()),
                $0.int()
            )
        }
        guard let (counters, salt) = stored else { throw SQLiteError.damaged("no counters") }
        self.salt = salt
        state = State(counters: counters)
        for (lane, count) in try database.sql("SELECT lane, count(*) FROM queue GROUP BY lane").all({
            ($0.int(), $0.int())
        }) {
            state.queued[try LaneKey(code: lane).app, default: 0] += count
        }
    }

    /// Runs `work` in one transaction, and returns what it changed once that is on disk.
    func commit(_ work: () throws -> Void) throws -> Changes {
        let before = state
        do {
            try database.transaction(writing: true) {
                try work()
                try saveNotifications()
                try saveTallies()
                guard state.counters != before.counters else { return }
                let counters = state.counters
                try database.sql(
                    "UPDATE counters SET device = ?, notification = ?, push = ?, delivery = ?, schedule = ?, event = ?"
                )
                .bind(counters.device).bind(counters.notification).bind(counters.push).bind(counters.delivery).bind(
                    counters.schedule
                ).bind(counters.event).run()
            }
        } catch {
            (state, changes, due, tallies, notifications) = (before, Changes(), [:], [], NotificationCache())
            throw error
        }
        notifications.trim()
        announceWork()
        return exchange(&changes, with: Changes())
    }

    func configure(_ profiles: [AppProfile]) throws -> [String: StoredApp] {
        for profile in profiles {
            try database.sql("INSERT OR IGNORE INTO apps (name) VALUES (?)").bind(profile.name).run()
            let id = try database.sql("SELECT id FROM apps WHERE name = ?").bind(profile.name).first { $0.int() }
            state.apps[profile.name] = id.map { StoredApp(id: $0, profile: profile) }
            if let id { state.hooks[id] = profile.hooks.isEmpty ? nil : profile.hooks }
        }
        return state.apps
    }

    /// Nil for an app that is not in the settings.
    func app(withID id: Int) -> StoredApp? { state.apps.values.first { $0.id == id } }

    /// Writes more than a small commit would, so that a disk with a few pages left does not pass for mended.
    func probeForRoom() throws {
        try database.execute("INSERT INTO write_probe VALUES (randomblob(1048576)); DELETE FROM write_probe WHERE 1")
    }

    /// After a disk has filled, this is what lets the log be written again from its start.
    func checkpoint() { try? database.execute("PRAGMA wal_checkpoint(PASSIVE)") }

    private func announceWork() {
        for (key, time) in exchange(&due, with: [:]) {
            guard let app = app(withID: key.app)?.profile.name else { continue }
            let route = Route(app: app, provider: key.provider, environment: key.environment)
            changes.due[Lane(route, key.kind)] = Timestamp(milliseconds: time)
        }
        for name in state.stalled where state.apps[name].map(hasRoomToExpand) != false {
            state.stalled.remove(name)
            changes.expanding.insert(name)
        }
    }
}
