import Basics
import JSON

/// A notification as one user's inbox shows it.
package struct InboxItem: Sendable {
    package let id: NotificationID
    package let createdAt: Timestamp
    package let readAt: Timestamp?
    /// Her own copy: in her language, with her placeholders filled.
    package let message: Message

    package init(id: NotificationID, createdAt: Timestamp, readAt: Timestamp?, message: Message) {
        self.id = id
        self.createdAt = createdAt
        self.readAt = readAt
        self.message = message
    }

    /// In bytes, as it is written.
    package var size: Int { JSONWriter.object(write).count }

    package func write(to json: inout JSONWriter) {
        let content: Content = message.content
        json.field("id", id.description)
        json.field("created_at", createdAt)
        json.field("read_at", readAt)
        json.field("purpose", message.purpose?.text)
        json.field("title", content.alert.title.text)
        json.field("subtitle", content.alert.subtitle.text)
        json.field("body", content.alert.body.text)
        json.field("link", content.link)
        json.field("attachment_url", content.attachmentURL)
        json.field("thread_id", content.threadID)
        json.field("data", json: .object(content.data))
    }
}

/// Newest first, with the count of all her unread items.
package struct InboxPage: Sendable {
    package var page = Page<InboxItem>()
    package var unread: Int = 0

    package init() {}

    package func write(to json: inout JSONWriter) {
        json.field("items", each: page.items) { $1.write(to: &$0) }
        json.field("next_cursor", page.next?.description)
        json.field("unread", unread)
    }
}
