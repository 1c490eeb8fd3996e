import Basics
import JSON
import Model
import ProviderSupport

/// Puts a message into FCM's words: the body of a request, but for its token. docs/android.md has the mapping.
enum MessageRenderer {
    static let sizeLimit: Int = 4096

    /// A body that may be cut is cut to fit an iPhone too, where that can be done.
    static func render(_ message: Message, in context: RenderContext) throws -> [UInt8] {
        if let whole = message.fcmMessage { return try render(whole: whole, of: message, in: context) }
        if message.truncates,
            let forBoth = try? message.fitted(in: context, by: { try renderWhole($0, in: $1, mustFitIPhones: true) })
        {
            return forBoth
        }
        return try message.fitted(in: context) { try renderWhole($0, in: $1, mustFitIPhones: false) }
    }

    private static func renderWhole(_ message: Message, in context: RenderContext, mustFitIPhones: Bool) throws
        -> [UInt8]
    {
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
            ? JSON.Member.present(["title": alert.title.text, "body": alert.body.text, "image": content.attachmentURL])
            : []
        try message.android.map(checkForFCM)
        let data = try data(of: message, isShown: isShown, in: context)

        let size: Int = size(of: notification + data)
        let fitsIPhones: Bool = iPhonesSize(of: message, beside: data, in: context) <= sizeLimit
        guard size <= sizeLimit, fitsIPhones || !mustFitIPhones else { throw tooLarge(size, limit: sizeLimit) }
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
                // What is too large for an iPhone must still reach Android.
                if fitsIPhones { writeAPNsBlock(of: message, in: context, to: &json) }
            }
        }
    }

    /// As FCM counts: keys and values.
    static func size(of members: [JSON.Member]) -> Int {
        members.reduce(0) { $0 + $1.name.utf8.count + ($1.value.string?.utf8.count ?? 0) }
    }

    static func tooLarge(_ size: Int, limit: Int) -> InputProblem {
        InputProblem("makes an FCM payload of \(size) bytes; the limit is \(limit).", code: "payload_too_large")
    }

    /// FCM puts the data beside `aps`.
    private static func iPhonesSize(of message: Message, beside data: [JSON.Member], in context: RenderContext) -> Int {
        JSONWriter.object { payload in
            payload.field("aps", object: APSWriter(message: message, context: context).write)
            payload.members(data)
        }.count
    }

    /// Android ignores this block. An iPhone that has an FCM token needs it for all but a title and a body.
    private static func writeAPNsBlock(of message: Message, in context: RenderContext, to json: inout JSONWriter) {
        let aps: APSWriter = APSWriter(message: message, context: context)
        // FCM allows only priority 5 for a message that shows nothing.
        let isNoticed: Bool = message.content.isVisible || message.showsAlert
        let headers: [Header] = message.appleHeaders(as: isNoticed ? .alert : .background, expiresAt: context.expiresAt)
        json.field("apns") { apns in
            apns.field("headers", json: .object(headers.map { JSON.Member($0.name, .string($0.value)) }))
            apns.field("payload") { $0.field("aps", object: aps.write) }
            if !message.isSealed, message.content.hasAlert, let image = message.content.attachmentURL {
                apns.field("fcm_options") { $0.field("image", image) }
            }
        }
    }

    private static func data(of message: Message, isShown: Bool, in context: RenderContext) throws -> [JSON.Member] {
        let envelope = JSON.Member.present(["martlet": try Envelope.make(for: message, in: context)?.text])
        guard !message.isSealed else { return envelope }
        let own = JSON.Member.present([
            "link": message.content.link, "attachment_url": isShown ? nil : message.content.attachmentURL,
        ])
        let data = try message.content.data.map { member in
            let name = member.name
            guard !["from", "message_type", "collapse_key"].contains(name), !name.hasPrefix("google."),
                !name.hasPrefix("gcm.notification."),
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
        var mapped = JSON.Member.present([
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

    static func ttl(of message: Message, in context: RenderContext) -> Int? {
        switch message.lifetime {
        case .unspecified: nil
        case .nowOrNever: 0
        case .span, .until:
            min(max(0, (context.expiresAt - context.dueAt).wholeSeconds), TimeSpan.days(28).wholeSeconds)
        }
    }
}
