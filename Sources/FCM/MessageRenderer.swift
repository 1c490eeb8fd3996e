import Basics
import Domain
import JSON
import ProviderSupport

/// Puts a message into FCM's words: the body of a request, but for its token. docs/android.md has the mapping.
enum MessageRenderer {
    private static let sizeLimit: Int = 4096

    static func render(_ message: Message, in context: RenderContext) throws -> [UInt8] {
        guard message.suits(.fcm) else {
            guard message.apnsPayload != nil || message.pushType != .alert else {
                throw InputProblem("has nothing for Android. Give a title, a body or data.", code: "empty_notification")
            }
            throw InputProblem(
                "is for Apple's devices, and this request can go only to FCM.",
                at: message.apnsPayload == nil ? "push_type" : "apns")
        }
        let (content, alert) = (message.content, message.content.alert(in: context.language))
        // Android shows a notification by itself, without the app, which alone could open a sealed one.
        let isShown = alert.hasTitleOrBody && !message.isSealed
        let notification =
            isShown
            ? members(["title": alert.title.text, "body": alert.body.text, "image": content.attachmentURL]) : []
        let data = try data(of: message, isShown: isShown, in: context)

        let size = (notification + data).reduce(0) { $0 + $1.name.utf8.count + ($1.value.string?.utf8.count ?? 0) }
        guard size <= sizeLimit else {
            throw InputProblem(
                "makes an FCM payload of \(size) bytes; the limit is \(sizeLimit).", code: "payload_too_large")
        }
        return JSONWriter.object { request in
            request.field("message") { json in
                if isShown { json.field("notification", json: .object(notification)) }
                if !data.isEmpty { json.field("data", json: .object(data)) }
                json.field("android") { android in
                    android.field("priority", message.priority == .high ? "HIGH" : "NORMAL")
                    if let seconds = ttl(of: message, in: context) { android.field("ttl", "\(seconds)s") }
                    if let id = message.collapseID { android.field("collapse_key", id) }
                    android.members(message.android?.delivery ?? [])
                    if isShown, case let display = display(of: message, alert: alert), !display.isEmpty {
                        android.field("notification", json: .object(display))
                    }
                }
            }
        }
    }

    private static func data(of message: Message, isShown: Bool, in context: RenderContext) throws -> [JSON.Member] {
        let envelope = members(["martlet": try Envelope.make(for: message, in: context)?.text])
        guard !message.isSealed else { return envelope }
        let own = members([
            "link": message.content.link, "attachment_url": isShown ? nil : message.content.attachmentURL,
        ])
        let data = try message.content.data.map { member in
            let name = member.name
            guard !["from", "message_type", "collapse_key"].contains(name), !name.hasPrefix("google"),
                !name.hasPrefix("gcm"),
                !own.contains(where: { $0.name == name })
            else {
                throw InputProblem(
                    "is a key that FCM messages keep for themselves. Use another.", at: "data", name,
                    code: "reserved_data_key")
            }
            return JSON.Member(name, .string(member.value.string ?? member.value.text))
        }
        return data + own + envelope
    }

    /// The caller's own options win over what follows from the common fields.
    private static func display(of message: Message, alert: Alert) -> [JSON.Member] {
        // A notification ignores collapse_key. Its tag is what makes it replace an earlier one.
        var mapped = members([
            "title_loc_key": alert.title.key, "body_loc_key": alert.body.key, "sound": message.content.sound?.name,
            "tag": message.collapseID,
        ])
        for case (let name, let arguments?) in [
            ("title_loc_args", alert.title.arguments), ("body_loc_args", alert.body.arguments),
        ] {
            mapped.append(JSON.Member(name, .array(arguments.map(JSON.string))))
        }
        if let badge = message.content.badge { mapped.append(JSON.Member("notification_count", .integer(badge))) }
        let own = message.android?.display ?? []
        return mapped.filter { member in !own.contains { $0.name == member.name } } + own
    }

    private static func ttl(of message: Message, in context: RenderContext) -> Int? {
        switch message.lifetime {
        case .unspecified: nil
        case .nowOrNever: 0
        case .span, .until:
            min(max(0, (context.expiresAt - context.dueAt).wholeSeconds), TimeSpan.days(28).wholeSeconds)
        }
    }

    private static func members(_ texts: KeyValuePairs<String, String?>) -> [JSON.Member] {
        texts.compactMap { name, text in text.map { JSON.Member(name, .string($0)) } }
    }
}
