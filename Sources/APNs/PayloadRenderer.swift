import Basics
import Domain
import JSON

/// Puts a message into Apple's words.
struct PayloadRenderer: Sendable {
    let bundleID: String
    let attachmentKey: [String]

    func render(_ message: Message, expiresAt: Timestamp) throws -> Rendering {
        let payload = try message.apnsPayload?.bytes ?? payload(of: message)
        let limit = message.pushType == .voip ? 5120 : 4096
        guard payload.count <= limit else {
            throw InputProblem(
                "makes an APNs payload of \(payload.count) bytes; the limit is \(limit).", code: "payload_too_large")
        }
        return Rendering(headers: headers(of: message, expiresAt: expiresAt), payload: payload)
    }

    private func headers(of message: Message, expiresAt: Timestamp) -> [(name: String, value: String)] {
        let (topic, suffix) = (message.apnsTopic ?? bundleID, message.pushType.topicSuffix)
        let priority =
            switch message.priority {
            case .high where message.pushType != .background: "10"  // Apple calls 10 an error for a background push.
            case .high, .normal: "5"
            case .low: "1"
            }
        var headers = [
            (name: "apns-topic", value: suffix.isEmpty || topic.hasSuffix(suffix) ? topic : topic + suffix),
            ("apns-push-type", message.pushType.rawValue), ("apns-priority", priority),
        ]
        switch message.lifetime {
        case .unspecified: break
        case .nowOrNever: headers.append(("apns-expiration", "0"))
        // Apple keeps nothing for over 30 days, and may read this as a 32-bit number.
        case .span, .until: headers.append(("apns-expiration", String(min(expiresAt.unixSeconds, Int(UInt32.max)))))
        }
        if let id = message.collapseID { headers.append(("apns-collapse-id", id)) }
        return headers
    }

    private func payload(of message: Message) throws -> [UInt8] {
        let content = message.content
        var attachment: [JSON.Member] = []
        if let url = content.attachmentURL, let key = attachmentKey.first {
            guard !content.data.contains(where: { $0.name == key }) else {
                throw InputProblem(
                    "is where this app's attachment_key puts attachment_url. Use another key.", at: "data", key)
            }
            attachment =
                attachmentKey.reversed().reduce(JSON.string(url)) { .object([JSON.Member($1, $0)]) }.members ?? []
        }
        return JSONWriter.object { payload in
            payload.field("aps") { writeAPS(content, pushType: message.pushType, to: &$0) }
            payload.members(content.data)
            payload.members(attachment)
            if let link = content.link { payload.field("link", link) }
        }
    }

    private func writeAPS(_ content: Content, pushType: PushType, to aps: inout JSONWriter) {
        if content.hasAlert {
            aps.field("alert") { alert in
                if let title = content.title { alert.field("title", title) }
                if let subtitle = content.subtitle { alert.field("subtitle", subtitle) }
                if let body = content.body { alert.field("body", body) }
            }
        }
        if let badge = content.badge { aps.field("badge", badge) }
        if let sound = content.sound { aps.field("sound", sound) }
        if let category = content.category { aps.field("category", category) }
        if let thread = content.threadID { aps.field("thread-id", thread) }
        if content.isMutable || content.attachmentURL != nil { aps.field("mutable-content", 1) }
        if content.isAvailable || pushType == .background { aps.field("content-available", 1) }
        if pushType == .widgets || pushType == .controls { aps.field("content-changed", json: .bool(true)) }
    }
}

extension PushType {
    /// What follows the bundle id in `apns-topic`.
    package var topicSuffix: String {
        switch self {
        case .alert, .background: ""
        case .voip: ".voip"
        case .pushtotalk: ".voip-ptt"
        case .location: ".location-query"
        case .complication: ".complication"
        case .fileprovider: ".pushkit.fileprovider"
        case .liveActivity: ".push-type.liveactivity"
        case .widgets: ".push-type.widgets"
        case .controls: ".push-type.controls"
        }
    }
}
