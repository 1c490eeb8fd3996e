import Basics
import JSON

/// A notification apart from its audience. One is shared by all its pushes.
package final class Message: Sendable {
    package enum Field: String, Vocabulary {
        case to, title, subtitle, body, badge, sound, category, link, data, priority, ttl, apns, label
        case threadID = "thread_id"
        case mutableContent = "mutable_content"
        case contentAvailable = "content_available"
        case attachmentURL = "attachment_url"
        case pushType = "push_type"
        case expiresAt = "expires_at"
        case collapseID = "collapse_id"
    }

    package let content: Content
    /// A whole APNs payload, in place of `content`.
    package let apnsPayload: JSON?
    package let apnsTopic: String?
    package let pushType: PushType
    package let priority: Priority
    package let lifetime: Lifetime
    package let collapseID: String?
    package let label: Name?

    /// Reads every field but `to`. It does not look at the clock, so a stored request reads the same later.
    package init(reading json: JSON) throws {
        var draft = MessageDraft()
        try json.readFields { (field: Field, value: JSON) in try draft.read(field, value) }
        pushType = try draft.settledPushType()
        try draft.checkContent(for: pushType)
        content = draft.content
        apnsPayload = draft.apnsPayload
        apnsTopic = draft.apnsTopic
        priority = draft.priority ?? (pushType == .background ? .normal : .high)
        // A call that rings late is worse than none.
        lifetime = draft.lifetime ?? (pushType == .voip || pushType == .pushtotalk ? .nowOrNever : .unspecified)
        collapseID = draft.collapseID
        label = draft.label
    }

    package var tokenKind: TokenKind {
        pushType == .liveActivity && apnsPayload?["aps"]?["event"]?.string == "start"
            ? .liveActivityStart : pushType.tokenKind
    }

    package func checkTimes(now: Timestamp) throws {
        if case .until(let time) = lifetime, time <= now {
            throw InputProblem("is in the past; the time here is \(now).", at: "expires_at")
        }
    }
}
