import Engine
import Model

package enum ListRows {
    package static let uses = Table<ListUse>(
        "list_uses",
        [
            .integer("notification_id") { $0.notification?.number ?? 0 },
            .integer("schedule_id") { $0.schedule?.number ?? 0 },
            .text("name") { $0.name.text },
            .integer("app") { $0.app },
            .integer("edition") { $0.edition },
        ])

    /// Holds for a row of `list_uses` that still counts.
    package static let isLive: String = """
        coalesce(
            (SELECT finished_at IS NULL FROM notifications WHERE id = notification_id),
            (SELECT true FROM schedules WHERE id = schedule_id), false)
        """
    /// Holds for a row of `lists` that nothing can reach any more.
    package static let isUnused: String =
        "name IS NULL AND edition NOT IN (SELECT edition FROM list_uses WHERE edition IS NOT NULL)"

    package static func member(_ row: Row) -> Name { row.name("user") ?? Name(stored: "") }
}

extension UserList {
    package init(_ row: Row) {
        self.init(
            name: Name(row), edition: row.int("edition"), count: row.int("size"),
            updatedAt: row.time("updated_at"))
    }
}
