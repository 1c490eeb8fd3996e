import Basics
import HTTP
import JSON

extension Command {
    static let send: Command = Command(
        name: "send", summary: "Send a notification through a running gateway, and wait for its outcome",
        details: "The status is 1 if a push failed, or none was accepted. A scheduled send is not waited for.",
        options: [
            Option("user", "ID", help: "A recipient. This and the next three may be repeated"),
            Option("token", "TOKEN", help: "A token, registered or not"),
            Option("device", "ID", help: "A device"), Option("topic", "NAME", help: "All who follow a topic"),
            Option("all", help: "Every device"),
            Option("provider", "NAME", help: "Of the tokens: apns (the default) or fcm"),
        ] + textFields.map { Option($0.replacing("_", with: "-"), "TEXT", help: "The field \($0)") }
            + jsonFields.map { Option($0, "JSON", help: "The field \($0)") } + [
                Option("silent", help: "Set content_available"),
                Option("payload", "FILE", help: "A whole APNs payload, or a Simulator's .apns file"),
                Option("dry-run", help: "Show the payload and the number of recipients, and send nothing"),
                Option("no-wait", help: "Return once the gateway has it"), .json,
            ] + Option.remote
    ) { arguments in
        let request = try arguments.notification()
        let remote = try await Remote(arguments)
        if arguments.has("dry-run") {
            return Terminal.say(
                try await remote.call("notifications", query: [("dry_run", "true")], body: request).text.harmless)
        }
        var sent = try await remote.call(
            "notifications", query: arguments.has("no-wait") ? [] : [("wait", "2")], body: request)
        let id = sent["id"]?.string ?? ""
        for entry in sent["rejected"]?.elements ?? [] {
            Terminal.complain("warning: \(entry["detail"]?.string?.harmless ?? "")")
        }
        if !arguments.has("no-wait") { sent = try await remote.outcome(of: sent) }
        var printer = Printer.deliveries(arguments)
        printer.print(arguments.has("json") ? [sent] : sent["deliveries"]?.elements ?? [])
        if !arguments.has("json") {
            let standing =
                sent["status"] == "scheduled"
                ? "scheduled for \(sent["scheduled_for"]?.string ?? "later")"
                : "\(sent["status"]?.string ?? ""): \(countsInWords(of: sent))"
            Terminal.say("\(id) is \(standing).".harmless)
        }

        guard sent["finished_at"]?.string != nil else { return }
        func count(_ status: String) -> Int { sent["counts"]?[status]?.integer ?? 0 }
        guard count("failed") == 0, count("expired") == 0 else { throw Failure("not every push was accepted.") }
        guard count("accepted") > 0 else { throw Failure("no device got it.") }
    }

    fileprivate static let textFields: [String] = [
        "title", "subtitle", "body", "sound", "category", "thread_id", "link", "attachment_url", "push_type",
        "priority", "collapse_id", "label", "send_at",
    ]
    fileprivate static let jsonFields: [String] = ["data", "badge", "ttl", "delay", "rate"]
}

private func countsInWords(of notification: JSON) -> String {
    let counts = (notification["counts"]?.members ?? []).filter { $0.name != "total" && $0.value != .integer(0) }
    let nobody: String =
        notification["finished_at"]?.string == nil ? "its audience is still to be read" : "no recipients"
    return counts.isEmpty
        ? nobody : counts.map { "\($0.value.text) \($0.name)" }.joined(separator: ", ").harmless
}

extension Remote {
    /// Waits for as long as it moves on, or for half a minute while it does not. A scheduled one is not waited for.
    fileprivate func outcome(of accepted: JSON) async throws -> JSON {
        let id = percentEncoded(accepted["id"]?.string ?? "")
        var (latest, idleRounds) = (accepted, 0)
        defer { Terminal.showProgress("") }
        while latest["status"] == "sending", idleRounds < 60 {
            Terminal.showProgress("Sending: " + countsInWords(of: latest))
            try await Task.sleep(for: .milliseconds(500))
            let next = try await call("notifications/" + id)
            (latest, idleRounds) = (next, next["counts"] == latest["counts"] ? idleRounds + 1 : 0)
        }
        guard latest["status"] != "sending" else {
            let waiting = try? await items("deliveries", query: [("notification", id), ("status", "queued")], limit: 1)
                .first
            throw Failure(
                """
                \(id) is still waiting, and will be tried until it expires. \
                \(waiting?["hint"]?.string?.harmless ?? "")
                """
                .trimmed)
        }
        guard latest["deliveries"] == nil else { return latest }
        // A key that may only send cannot read these.
        let failures = try? await items("deliveries", query: [("notification", id), ("status", "failed")], limit: 20)
        return .object((latest.members ?? []) + [JSON.Member("deliveries", .array(failures ?? []))])
    }
}

extension Arguments {
    fileprivate func notification() throws(UsageError) -> JSON {
        var to = ["user", "token", "device", "topic"].filter(has).map {
            JSON.Member($0 + "s", .array(all($0).map(JSON.string)))
        }
        if has("all") { to.append(JSON.Member("all", .bool(true))) }
        guard !to.isEmpty else { throw UsageError("say to whom: --user, --token, --device, --topic or --all.") }
        if let provider = self["provider"] { to.append(JSON.Member("provider", .string(provider))) }

        var fields = Command.textFields.compactMap { name in
            self[name.replacing("_", with: "-")].map { JSON.Member(name, .string($0)) }
        }
        for name in Command.jsonFields {
            let expected = name == "data" ? "a JSON object" : "a number"
            if let json = try value(name, expected, { try? JSON(parsing: Array($0.utf8)) }) {
                fields.append(JSON.Member(name, json))
            }
        }
        if has("silent") { fields.append(JSON.Member("content_available", .bool(true))) }
        if let path = self["payload"] {
            let payload: JSON
            do { payload = try JSON(parsing: normalizedUTF8(try Files.read(path))) } catch {
                throw UsageError("\(path): \(error).")
            }
            let members = payload.members?.filter { $0.name != "Simulator Target Bundle" }
            fields.append(JSON.Member("apns", ["payload": members.map(JSON.object) ?? payload]))
        }
        return .object([JSON.Member("to", .object(to))] + fields)
    }
}
