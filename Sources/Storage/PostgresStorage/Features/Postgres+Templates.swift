#if Postgres
    import Engine
    import Model
    import SQLSupport

    extension Connection: TemplateSource {
        func templates(named names: [Name], app: AppID, locking: Bool) throws -> Deferred<[Template]> {
            let sql: String = "SELECT * FROM templates WHERE name = ANY ($1) AND app = $2"
            return try query(for: names, sql + (locking ? " FOR UPDATE" : ""), [app], Template.init)
        }

        func templateNames(app: AppID) throws -> Deferred<[Name]> {
            try query("SELECT name FROM templates WHERE app = $1 ORDER BY name", [app], Name.init(_:))
        }
    }

    extension PostgresTransaction: TemplateWriting {
        func add(_ template: Template, app: AppID) throws {
            try insert([(app, template)], into: TemplateRows.templates)
        }

        func save(_ template: Template, app: AppID) throws {
            let update: String = """
                (app, name) DO UPDATE SET version = excluded.version, updated_at = excluded.updated_at,
                    updated_by = excluded.updated_by, fields = excluded.fields
                """
            try insert([(app, template)], into: TemplateRows.templates, onConflict: update)
        }

        func removeTemplate(named name: Name, app: AppID) throws {
            try send("DELETE FROM templates WHERE app = $1 AND name = $2", [app, name])
        }

        func ownPurposes(ofSchedulesNaming template: Name, app: AppID) throws -> Deferred<[Name]> {
            let sql: String =
                "SELECT DISTINCT own_purpose AS name FROM schedules WHERE template = $1 AND app = $2 AND own_purpose IS NOT NULL"
            return try query(sql, [template, app], Name.init(_:))
        }

        func schedule(naming template: Name, app: AppID) throws -> Deferred<ScheduleID?> {
            try query("SELECT id FROM schedules WHERE template = $1 AND app = $2 LIMIT 1", [template, app]) {
                ScheduleID(number: $0.int("id"))
            }.map(\.first)
        }
    }
#endif
