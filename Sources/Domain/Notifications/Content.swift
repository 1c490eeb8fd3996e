import Basics
import JSON

/// What a notification shows and carries, in no provider's words.
package struct Content: Equatable, Sendable {
    package var title: String?
    package var subtitle: String?
    package var body: String?
    package var badge: Int?
    package var sound: String?
    package var category: String?
    package var threadID: String?
    package var isMutable: Bool = false
    package var isAvailable: Bool = false
    package var attachmentURL: String?
    package var link: String?
    package var data: [JSON.Member] = []

    package var hasAlert: Bool { title != nil || subtitle != nil || body != nil }
    /// Whether the user would notice it.
    package var isVisible: Bool { hasAlert || badge != nil || sound != nil }

    static func readData(_ json: JSON) throws -> [JSON.Member] {
        let members = try json.readObject()
        var seen: Set<Name> = []
        for member in members {
            guard member.name != "aps", member.name != "martlet" else {
                throw InputProblem(
                    "is a key that Martlet writes itself. For a whole payload, use apns.payload.", at: member.name)
            }
            guard members.count == 1 || seen.insert(Name(stored: member.name)).inserted else {
                throw InputProblem("is given twice.", at: member.name)
            }
        }
        return members
    }

    static func readAttachmentURL(_ json: JSON) throws -> String {
        let url = try json.readString().trimmed
        guard url.lowercased().hasPrefix("https://") || url.lowercased().hasPrefix("http://") else {
            throw InputProblem("must be a URL that the device can download, starting with https://.")
        }
        return url
    }
}
