import Engine
import Model

package enum TemplateRows {
    package static let templates = Table<(app: AppID, template: Template)>(
        "templates",
        [
            .integer("app") { $0.app },
            .text("name") { $0.template.name.text },
            .integer("version") { $0.template.version },
            .integer("updated_at") { $0.template.updatedAt.milliseconds },
            .text("updated_by") { $0.template.updatedBy },
            .utf8("fields") { $0.template.fields },
        ])
}

extension Template {
    package init(_ row: Row) {
        self.init(name: Name(row), stored: row.bytes("fields") ?? [])
        version = row.int("version")
        updatedAt = row.time("updated_at")
        updatedBy = row.text("updated_by")
    }
}
