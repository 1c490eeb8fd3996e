import Basics
import Engine
import Model
import SQLSupport

extension SQLiteTransaction: PeopleWriting {
    func lockPeople(_ users: [Name], app: AppID) throws -> Deferred<[StoredPerson]> {
        guard !users.isEmpty else { return Deferred(ready: []) }
        let sql: String = "SELECT \(PeopleRows.columns) FROM people WHERE user = ?1 AND app = ?2"
        return Deferred(ready: try rows(for: users, sql, [app], StoredPerson.init))
    }

    func add(_ people: [StoredPerson]) throws { try writes.people(people) }
    func addUnlessKnown(_ people: [StoredPerson]) throws { try writes.people(people) }
    func save(_ people: [StoredPerson]) throws { try writes.personRecords(people) }

    func setBadges(_ badges: [PersonID: Int], app: AppID, now: Timestamp) throws {
        let sql: String = """
            INSERT INTO ledgers (id, app, person, badge, needed_until) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (person, app) DO UPDATE SET badge = excluded.badge, badge_version = badge_version + 1
            """
        for (person, badge) in badges { try run(sql, [nextID(.ledger), app, person.key, badge, now]) }
    }

    func forget(_ people: [PersonID], app: AppID) throws {
        try run("DELETE FROM people WHERE user = ?1 AND app = ?2", for: people.compactMap(\.user), [app])
        try run("DELETE FROM ledgers WHERE person = ?1 AND app = ?2", for: people.map(\.key), [app])
    }

    func takeAccounts(_ keys: [Account.Key]) throws -> Deferred<[Account?]> {
        let statement: Statement = try statement(
            """
            SELECT \(PeopleRows.accountColumns)
            FROM ledgers LEFT JOIN ledger_entries ON notification_id = ?3 AND ledger_id = id
            WHERE person = ?1 AND app = ?2
            """)
        return Deferred(
            ready: try keys.map { key in
                statement.bind(key.person.key, at: 1)
                statement.bind(key.app, at: 2)
                statement.bind(key.notification.number, at: 3)
                return try statement.first(Account.init) ?? Account(ledger: Ledger(id: nextID(.ledger)))
            })
    }

    func lockAccounts(_ keys: [(ledger: Int, notification: NotificationID)]) throws -> Deferred<[Account?]> {
        let sql: String = """
            SELECT \(PeopleRows.accountColumns)
            FROM ledgers LEFT JOIN ledger_entries ON notification_id = ? AND ledger_id = id WHERE id = ?
            """
        return Deferred(ready: try keys.map { try first(sql, [$0.notification, $0.ledger], Account.init) })
    }

    func save(_ ledgers: [StoredLedger]) throws { try writes.ledgers(ledgers) }
    func update(_ ledgers: [Ledger]) throws { try writes.ledgerUpdates(ledgers) }
    func save(_ entries: [StoredLedgerEntry]) throws { try writes.ledgerEntries(entries) }
}

extension SQLiteReader: PeopleReading {
    func ledger(of person: PersonID, app: AppID) throws -> Ledger? {
        try first(
            "SELECT \(PeopleRows.ledgerColumns) FROM ledgers WHERE person = ? AND app = ?", [person.key, app],
            Ledger.init)
    }

    func record(ofUser user: Name, app: AppID) throws -> StoredPerson? {
        try first(
            "SELECT \(PeopleRows.columns) FROM people WHERE user = ? AND app = ?", [user, app], StoredPerson.init)
    }

    func users(before: Int, app: AppID, limit: Int) throws -> [StoredPerson] {
        let sql: String = """
            SELECT \(PeopleRows.columns) FROM people INDEXED BY people_by_app
            WHERE app = ? AND user IS NOT NULL AND number < ?
            ORDER BY number DESC LIMIT ?
            """
        return try all(sql, [app, before, limit], StoredPerson.init)
    }
}
