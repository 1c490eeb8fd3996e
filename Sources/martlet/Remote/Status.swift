import Basics
import HTTP
import JSON

extension Command {
    static let status: Command = Command(
        name: "status", summary: "Show how each app's providers, queue and devices stand",
        details: "The status is 1 if a provider is in trouble, an app is paused or the database is damaged.",
        options: [.json] + Option.remote
    ) { arguments in
        let remote: Remote = try await Remote(arguments, needsApp: false)
        let apps: [JSON] =
            remote.appPath.isEmpty
            ? try await remote.call("/v1/apps")["items"]?.elements ?? [] : [try await remote.call(remote.appPath)]
        var blocks: [String] = []
        for app in apps {
            let path: String = "/v1/apps/\(percentEncoded(app["name"]?.string ?? ""))/devices/summary"
            // Health is wanted most when the database cannot be read.
            let devices: JSON? = app["queued"]?.integer == nil ? nil : try await remote.call(path)
            let whole: JSON = .object((app.members ?? []) + [JSON.Member("devices", devices ?? .null)])
            blocks.append(arguments.has("json") ? whole.text.harmless : describe(app, devices: devices))
        }
        Terminal.say(blocks.joined(separator: arguments.has("json") ? "\n" : "\n\n"))
        let troubled: [String] = apps.filter { app in
            app["paused"] != .bool(false) || app["store_damage"]?.string != nil
                || app["health"]?.elements?.contains { $0["state"] != "ok" } == true
        }.compactMap { $0["name"]?.string }
        guard troubled.isEmpty else {
            throw Failure("not sending freely: \(troubled.joined(separator: ", ").harmless).")
        }
    }

    private static func describe(_ app: JSON, devices: JSON?) -> String {
        var rows: [(String, String)] = (app["health"]?.elements ?? []).map { route in
            let words: [String] = ["state", "reason", "hint"].compactMap { route[$0]?.string }
            return (
                "\(route["provider"]?.string ?? "") \(route["environment"]?.string ?? "")",
                words.joined(separator: ". ")
            )
        }
        let age: Int = app["queue_oldest_seconds"]?.integer ?? 0
        let queue: String? = app["queued"]?.integer.map { "\($0)" + (age > 0 ? ", the oldest due for \(age) s" : "") }
        rows.append(("queued", queue ?? "unknown: the database cannot be read"))
        if let devices {
            rows.append(
                ("devices", "\(devices["active"]?.integer ?? 0) active, \(devices["retired"]?.integer ?? 0) retired"))
        }
        if let damage = app["store_damage"]?.string { rows.append(("database", "damaged: " + damage)) }
        if let time = app["credential_expires_at"]?.string { rows.append(("certificate", "expires at " + time)) }
        let pause: String = app["paused"] == .bool(true) ? ": paused, until `martlet resume --all`" : ""
        return (app["name"]?.string ?? "").harmless + pause + "\n" + columns(rows.map { ($0.harmless, $1.harmless) })
    }
}
