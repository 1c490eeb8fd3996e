#if Postgres
    import Basics
    import Engine
    import Model
    import SQLSupport

    extension Connection: ListSource {
        func lists(named names: [Name]?, app: AppID) throws -> Deferred<[UserList]> {
            guard let names else {
                return try query(
                    "SELECT * FROM lists WHERE app = $1 AND name IS NOT NULL ORDER BY name", [app], UserList.init)
            }
            return try query(
                for: names, "SELECT * FROM lists WHERE name = ANY ($1) AND app = $2 ORDER BY name", [app], UserList.init
            )
        }

        func members(of edition: Int, from first: Name?, limit: Int) throws -> Deferred<[Name]> {
            let sql: String =
                #"SELECT "user" FROM list_members WHERE edition = $1 AND "user" >= $2 ORDER BY "user" LIMIT $3"#
            return try query(sql, [edition, first?.text ?? "", limit], ListRows.member)
        }

        func members(among users: [Name], of editions: [Int]) throws -> Deferred<[Name]> {
            let sql: String = """
                SELECT "user" FROM unnest($1) AS asked CROSS JOIN unnest($2) AS list
                CROSS JOIN LATERAL (SELECT "user" FROM list_members WHERE edition = list AND "user" = asked OFFSET 0) AS found
                """
            return try query(for: users, sql, [editions], ListRows.member)
        }

        func editions(startedBy id: NotificationID) throws -> [Name: Int] {
            let sql: String = "SELECT name, edition FROM list_uses WHERE notification_id = $1 AND edition IS NOT NULL"
            return Dictionary(uniqueKeysWithValues: try query(sql, [id]) { (Name($0), $0.int("edition")) }.get())
        }
    }

    extension PostgresTransaction: ListWriting {
        func lockLists(of app: AppID) throws {
            try send("SELECT pg_advisory_xact_lock(1299346542, hashtext(current_schema() || ' ' || $1))", [app])
        }

        func addEdition(_ edition: Int, app: AppID, now: Timestamp) throws {
            try send("INSERT INTO lists (edition, app, size, updated_at) VALUES ($1, $2, 0, $3)", [edition, app, now])
        }

        func lockSize(ofEdition edition: Int) throws -> Deferred<Int?> {
            try query("SELECT size FROM lists WHERE edition = $1 FOR UPDATE", [edition]) { $0.optionalInt("size") }
                .map { $0.first ?? nil }
        }

        func add(members: [Name], to edition: Int, now: Timestamp) throws -> Deferred<Int> {
            let sql: String = """
                WITH new AS (
                    INSERT INTO list_members (edition, "user") SELECT $2, unnest($1) ON CONFLICT DO NOTHING RETURNING 1)
                UPDATE lists SET size = size + (SELECT count(*) FROM new), updated_at = $3 WHERE edition = $2
                RETURNING (SELECT count(*) FROM new) AS added
                """
            return try query(for: members, sql, [edition, now]) { $0.int("added") }.map { $0.first ?? 0 }
        }

        func setName(_ name: Name?, ofEdition edition: Int, updatedAt: Timestamp) throws {
            try send("UPDATE lists SET name = $1, updated_at = $2 WHERE edition = $3", [name, updatedAt, edition])
        }

        func removeMember(_ user: Name, app: AppID) throws {
            try send("SELECT 1 FROM lists WHERE app = $1 AND name IS NULL FOR UPDATE", [app])
            let sql: String = """
                WITH gone AS (
                    DELETE FROM list_members
                    WHERE edition = ANY (ARRAY(SELECT edition FROM lists WHERE app = $2)) AND "user" = $1
                    RETURNING edition)
                UPDATE lists SET size = size - 1 WHERE edition = ANY (ARRAY(SELECT edition FROM gone))
                """
            try send(sql, [user, app])
        }

        func save(_ uses: [ListUse]) throws {
            try upsert(uses, into: ListRows.uses, key: "notification_id", "schedule_id", "name")
        }

        func isInUse(list name: Name, app: AppID) throws -> Deferred<Bool> {
            let sql: String = "SELECT 1 FROM list_uses WHERE app = $1 AND name = $2 AND \(ListRows.isLive) LIMIT 1"
            return try query(sql, [app, name]) { _ in }.map { !$0.isEmpty }
        }

        func discardEditions(before cutoff: Timestamp) throws -> Deferred<[(edition: Int, app: AppID)]> {
            let sql: String =
                "UPDATE lists SET size = NULL WHERE updated_at < $1 AND \(ListRows.isUnused) RETURNING edition, app"
            return try query(sql, [cutoff]) { ($0.int("edition"), $0.int("app")) }
        }

        func removeEdition(_ edition: Int) throws {
            // Delete any members that are left, since another node may have been removing the last of them and then failed.
            try send("DELETE FROM list_members WHERE edition = $1", [edition])
            try send("DELETE FROM lists WHERE edition = $1", [edition])
        }
    }

    extension PostgresReader: ListReading {
        func lists(having user: Name, app: AppID) throws -> [Name] {
            let sql: String = """
                SELECT name FROM lists WHERE app = $1 AND name IS NOT NULL
                    AND (SELECT true FROM list_members WHERE edition = lists.edition AND "user" = $2)
                ORDER BY name
                """
            return try all(sql, [app, user], Name.init(_:))
        }

        func notificationsReadingLists(app: AppID) throws -> [NotificationID] {
            let sql: String =
                "SELECT DISTINCT notification_id FROM list_uses WHERE app = $1 AND edition IS NOT NULL AND \(ListRows.isLive)"
            return try all(sql, [app]) { $0.notification("notification_id") }
        }
    }
#endif
