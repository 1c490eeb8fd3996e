import Basics
import Cryptography
import JSON
import Model
import ProviderSupport

/// Puts a message into the words of Declarative Web Push. docs/web.md has the mapping.
struct WebPushRenderer: Sendable {
    /// The number that marks a declarative message.
    private static let marker: Int = 8030
    /// Google refuses a longer one.
    private static let longestTTL: TimeSpan = .days(28)

    let settings: WebPushSettings

    /// The plaintext.
    func payload(of message: Message, in context: RenderContext, limit: Int = SubscriptionKeys.plaintextLimit) throws -> [UInt8] {
        try message.fitted(in: context) { try wholePayload(of: $0, in: $1, limit: limit) }
    }

    /// Those that say how to deliver it. The time to live counts from `now`.
    func headers(of message: Message, expiresAt: Timestamp, now: Timestamp) -> [Header] {
        // Apple and Microsoft refuse 0.
        let seconds: Int =
            message.lifetime == .nowOrNever ? 1 : max(1, min(expiresAt - now, Self.longestTTL).wholeSeconds)
        var headers: [Header] = [
            Header("content-encoding", "aes128gcm"), Header("ttl", String(seconds)),
            Header("urgency", message.priority.rawValue),
        ]
        // A topic has at most 32 characters of base64url, and the service can read it.
        if let id = message.collapseID { headers.append(Header("topic", Base64.encodeURL(Digest(of: id).prefix(24)))) }
        return headers
    }

    private func wholePayload(of message: Message, in context: RenderContext, limit: Int) throws -> [UInt8] {
        guard message.suits(.webpush) else {
            throw InputProblem(
                "has nothing that a browser can show. Give a title or a body, or for UnifiedPush, web.data_only.",
                code: "empty_notification")
        }
        var data: [JSON.Member] = message.content.data
        if message.isTracked { data.append(JSON.Member("martlet", ["id": .string(context.notification.description)])) }
        let payload: [UInt8] =
            message.web?.isDataOnly == true
            ? JSON.object(data).bytes : declaration(of: message, data: data, in: context)
        guard payload.count <= limit else {
            throw InputProblem(
                "makes a Web Push payload of \(payload.count) bytes; the limit is \(limit).",
                code: "payload_too_large")
        }
        return payload
    }

    private func declaration(of message: Message, data: [JSON.Member], in context: RenderContext) -> [UInt8] {
        // WebKit has read these two in both places. Only a mutable message reaches the worker, which reports receipts.
        var doubled: [JSON.Member] = message.content.badge.map { [JSON.Member("app_badge", .integer($0))] } ?? []
        if message.isTracked { doubled.append(JSON.Member("mutable", .bool(true))) }
        return JSONWriter.object { json in
            json.field("web_push", Self.marker)
            json.members(doubled)
            json.field("notification") { json in
                json.members(display(of: message, language: context.language))
                if !data.isEmpty { json.field("data", json: .object(data)) }
                json.members(doubled)
            }
        }
    }

    /// The caller's own options win over what follows from the common fields, but not over quiet hours.
    private func display(of message: Message, language: Int?) -> [JSON.Member] {
        let alert: Alert = message.content.alert(in: language)
        let link: String? = absolute(message.content.link)
        let texts: KeyValuePairs<String, String?> = [
            "title": alert.title.text.flatMap { $0.isEmpty ? nil : $0 } ?? settings.defaultTitle,
            "body": alert.body.text, "navigate": link, "tag": message.collapseID,
            "image": message.content.attachmentURL, "icon": settings.icon,
        ]
        var own: [JSON.Member] = message.web?.display ?? []
        if message.content.interruptionLevel == .passive {
            own = own.filter { $0.name != "silent" && $0.name != "vibrate" } + [JSON.Member("silent", .bool(true))]
        }
        if let actions = message.web?.actions, !actions.isEmpty {
            own.append(JSON.Member("actions", .array(actions.map { button(for: $0, defaultLink: link) })))
        }
        return JSON.Member.present(texts).filter { member in !own.contains { $0.name == member.name } } + own
    }

    private func button(for action: WebOptions.Action, defaultLink: String?) -> JSON {
        let link: String? = action.link == nil ? defaultLink : absolute(action.link)
        return .object(
            JSON.Member.present(["action": action.id, "title": action.title, "navigate": link, "icon": action.icon]))
    }

    /// A link of the app's own scheme means nothing to a browser, which then opens the site.
    private func absolute(_ link: String?) -> String? {
        let link: String = link?.trimmed ?? ""
        if ["https://", "http://"].contains(where: link.lowercased().hasPrefix) { return link }
        return settings.origins.first.map { $0 + (link.hasPrefix("/") ? link : "/") }
    }
}
