import Basics
import Engine
import Model
import SQLSupport

extension Connection: ListSource {
    func lists(named names: [Name]?, app: AppID) throws -> Deferred<[UserList]> {
        guard let names else {
            let sql: String = "SELECT * FROM lists WHERE app = ? AND name IS NOT NULL ORDER BY name"
            return Deferred(ready: try all(sql, [app], UserList.init))
        }
        let sql: String = "SELECT * FROM lists WHERE name = ?1 AND app = ?2"
        return Deferred(ready: try rows(for: names.sorted(), sql, [app], UserList.init))
    }

    func members(of edition: Int, from first: Name?, limit: Int) throws -> Deferred<[Name]> {
        let sql: String = "SELECT user FROM list_members WHERE edition = ? AND user >= ? ORDER BY user LIMIT ?"
        return Deferred(ready: try all(sql, [edition, first?.text ?? "", limit], ListRows.member))
    }

    func members(among users: [Name], of editions: [Int]) throws -> Deferred<[Name]> {
        let sql: String = "SELECT user FROM list_members WHERE user = ?1 AND edition = ?2"
        return Deferred(ready: try editions.flatMap { try rows(for: users, sql, [$0], ListRows.member) })
    }

    func editions(startedBy id: NotificationID) throws -> [Name: Int] {
        let sql: String = "SELECT name, edition FROM list_uses WHERE notification_id = ? AND edition IS NOT NULL"
        return Dictionary(uniqueKeysWithValues: try all(sql, [id]) { (Name($0), $0.int("edition")) })
    }
}

extension SQLiteTransaction: ListWriting {
    /// There is no other writer.
    func lockLists(of app: AppID) {}

    func addEdition(_ edition: Int, app: AppID, now: Timestamp) throws {
        try run("INSERT INTO lists (edition, app, size, updated_at) VALUES (?, ?, 0, ?)", [edition, app, now])
    }

    func lockSize(ofEdition edition: Int) throws -> Deferred<Int?> {
        let sql: String = "SELECT size FROM lists WHERE edition = ? AND size IS NOT NULL"
        return Deferred(ready: try first(sql, [edition]) { $0.int("size") })
    }

    func add(members: [Name], to edition: Int, now: Timestamp) throws -> Deferred<Int> {
        let sql: String = "INSERT OR IGNORE INTO list_members (user, edition) VALUES (?1, ?2)"
        let added: Int = try map(members, sql, [edition]) { statement in
            try statement.run()
            return changedRows
        }.reduce(0, +)
        try run("UPDATE lists SET size = size + ?, updated_at = ? WHERE edition = ?", [added, now, edition])
        return Deferred(ready: added)
    }

    func setName(_ name: Name?, ofEdition edition: Int, updatedAt: Timestamp) throws {
        try run("UPDATE lists SET name = ?, updated_at = ? WHERE edition = ?", [name, updatedAt, edition])
    }

    func removeMember(_ user: Name, app: AppID) throws {
        let sql: String = """
            DELETE FROM list_members WHERE user = ? AND edition IN (SELECT edition FROM lists WHERE app = ?)
            RETURNING edition
            """
        try run(
            "UPDATE lists SET size = size - 1 WHERE edition = ?1", for: all(sql, [user, app]) { $0.int("edition") })
    }

    func save(_ uses: [ListUse]) throws { try writes.listUses(uses) }

    func isInUse(list name: Name, app: AppID) throws -> Deferred<Bool> {
        let sql: String = "SELECT 1 FROM list_uses WHERE app = ? AND name = ? AND \(ListRows.isLive) LIMIT 1"
        return Deferred(ready: try first(sql, [app, name]) { _ in true } ?? false)
    }

    func discardEditions(before cutoff: Timestamp) throws -> Deferred<[(edition: Int, app: AppID)]> {
        let sql: String =
            "UPDATE lists SET size = NULL WHERE updated_at < ? AND \(ListRows.isUnused) RETURNING edition, app"
        return Deferred(ready: try all(sql, [cutoff]) { ($0.int("edition"), $0.int("app")) })
    }

    func removeEdition(_ edition: Int) throws { try run("DELETE FROM lists WHERE edition = ?", [edition]) }
}

extension SQLiteReader: ListReading {
    func lists(having user: Name, app: AppID) throws -> [Name] {
        let sql: String = """
            SELECT name FROM lists CROSS JOIN list_members USING (edition)
            WHERE app = ? AND name IS NOT NULL AND user = ? ORDER BY name
            """
        return try all(sql, [app, user], Name.init(_:))
    }

    func notificationsReadingLists(app: AppID) throws -> [NotificationID] {
        let sql: String =
            "SELECT DISTINCT notification_id FROM list_uses WHERE app = ? AND edition IS NOT NULL AND \(ListRows.isLive)"
        return try all(sql, [app]) { $0.notification("notification_id") }
    }
}
