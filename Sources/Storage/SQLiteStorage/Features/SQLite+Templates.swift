import Engine
import Model
import SQLSupport

extension Connection: TemplateSource {
    func templates(named names: [Name], app: AppID, locking: Bool) throws -> Deferred<[Template]> {
        Deferred(
            ready: try rows(for: names, "SELECT * FROM templates WHERE name = ?1 AND app = ?2", [app], Template.init))
    }

    func templateNames(app: AppID) throws -> Deferred<[Name]> {
        Deferred(ready: try all("SELECT name FROM templates WHERE app = ? ORDER BY name", [app], Name.init(_:)))
    }
}

extension SQLiteTransaction: TemplateWriting {
    func add(_ template: Template, app: AppID) throws { try save(template, app: app) }
    func save(_ template: Template, app: AppID) throws { try writes.templates([(app, template)]) }

    func removeTemplate(named name: Name, app: AppID) throws {
        try run("DELETE FROM templates WHERE app = ? AND name = ?", [app, name])
    }

    func ownPurposes(ofSchedulesNaming template: Name, app: AppID) throws -> Deferred<[Name]> {
        let sql: String =
            "SELECT DISTINCT own_purpose AS name FROM schedules WHERE template = ? AND app = ? AND own_purpose IS NOT NULL"
        return Deferred(ready: try all(sql, [template, app], Name.init(_:)))
    }

    func schedule(naming template: Name, app: AppID) throws -> Deferred<ScheduleID?> {
        let sql: String = "SELECT id FROM schedules WHERE template = ? AND app = ? LIMIT 1"
        return Deferred(ready: try first(sql, [template, app]) { ScheduleID(number: $0.int("id")) })
    }
}
