import Basics
import Engine
import JSON
import Model

/// The rows that hold people, and what is counted for them. A list of columns is what its decoder reads.
package enum PeopleRows {
    package static let columns: String = #"number, app, "user", record"#
    package static let accountColumns: String = "id, ledgers.badge, uses, needed_until, is_capped, sent_badge"

    /// The record of the person behind a row of `devices`.
    static let recordOfDevice: String = """
        CASE WHEN devices."user" IS NULL
            THEN (SELECT record FROM installations WHERE digest = devices.installation AND installations.app = devices.app)
            ELSE (SELECT record FROM people WHERE people."user" = devices."user" AND people.app = devices.app) END
        """

    package static let newPeople = Table<StoredPerson>(
        "people",
        [
            .integer("app") { $0.app },
            .text("user") { $0.user.text },
            .utf8("record") { $0.person.stored },
        ])
    package static let records = Table<StoredPerson>(
        "people",
        [
            .integer("number") { $0.number },
            .utf8("record") { $0.person.stored },
        ])
    /// What changes.
    package static let ledgerCounts = Table<StoredLedger>(
        "ledgers",
        [
            .integer("id") { $0.ledger.id },
            .integer("badge") { $0.ledger.badge },
            .utf8("uses") { $0.ledger.uses.stored },
            .integer("needed_until") { $0.ledger.neededUntil.milliseconds },
        ])
    package static let ledgers: Table<StoredLedger> = ledgerCounts.adding([
        .integer("app") { $0.app },
        .text("person") { $0.person.key },
    ])
    package static let ledgerEntries = Table<StoredLedgerEntry>(
        "ledger_entries",
        [
            .integer("notification_id") { $0.notification.number },
            .integer("ledger_id") { $0.ledger },
            .integer("is_capped") { $0.entry == .capped ? 1 : 0 },
            .integer("sent_badge") { if case .counted(let badge) = $0.entry { badge } else { nil } },
        ])
}

extension PersonID {
    package var user: Name? { if case .user(let user) = self { user } else { nil } }
}

extension StoredPerson {
    package init(_ row: Row) throws {
        self.init(
            app: row.int("app"), user: Name(stored: row.text("user") ?? ""),
            person: try Person(stored: row.bytes("record") ?? []))
        number = row.int("number")
    }
}

extension Ledger {
    package init(_ row: Row) throws {
        self.init(id: row.int("id"))
        badge = row.int("badge")
        neededUntil = row.time("needed_until")
        if let stored = row.bytes("uses") { uses = try [Ledger.Use](stored: stored) }
    }
}

extension Account {
    package init(_ row: Row) throws {
        self.init(ledger: try Ledger(row))
        entry = row.optionalInt("is_capped").map { $0 == 1 ? .capped : .counted(badge: row.optionalInt("sent_badge")) }
    }
}

extension Person {
    init(stored bytes: [UInt8]) throws(StorageError) {
        guard let members = (try? JSON(parsing: bytes))?.members else { throw .damaged("a person who is not JSON") }
        self.init()
        for member in members {
            let value: JSON = member.value
            switch PersonPatch.Field(rawValue: member.name) {
            case .tags: for tag in value.members ?? [] { tags[Name(stored: tag.name)] = tag.value.string }
            case .preferences:
                for choice in value.members ?? [] {
                    preferences[Name(stored: choice.name)] = choice.value == .bool(true)
                }
            case .timeZone: timeZone = value.string.map(Name.init(stored:))
            case .locale: locale = value.string.map(Name.init(stored:))
            case .quietHours: quietHours = QuietHours(from: value["from"]?.integer ?? 0, to: value["to"]?.integer ?? 0)
            case .badge, nil: break
            }
        }
    }

    var stored: [UInt8] {
        JSONWriter.object { json in
            if !tags.isEmpty { json.field("tags", json: tagsJSON) }
            if !preferences.isEmpty { json.field("preferences", json: preferencesJSON) }
            if let timeZone { json.field("time_zone", timeZone.text) }
            if let locale { json.field("locale", locale.text) }
            if let quietHours {
                json.field("quiet_hours", json: ["from": .integer(quietHours.from), "to": .integer(quietHours.to)])
            }
        }
    }
}

/// A JSON list in which each purpose is followed by its time.
extension [Ledger.Use] {
    fileprivate init(stored bytes: [UInt8]) throws(StorageError) {
        guard let values = (try? JSON(parsing: bytes))?.elements else { throw .damaged("a ledger that is not JSON") }
        self = stride(from: 1, to: values.count, by: 2).map {
            Ledger.Use(
                purpose: Name(stored: values[$0 - 1].string ?? ""),
                time: Timestamp(milliseconds: values[$0].integer ?? 0))
        }
    }

    fileprivate var stored: [UInt8]? {
        guard !isEmpty else { return nil }
        var json = JSONWriter()
        json.array { list in
            for use in self {
                list.string(use.purpose.text)
                list.value(.integer(use.time.milliseconds))
            }
        }
        return json.finish()
    }
}
