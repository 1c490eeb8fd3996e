import Basics
import Cryptography
import JSON
import Model

/// What an app may do for itself with its public key.
package struct ClientPolicy: Sendable {
    package let key: Digest
    package var userTokenSecret: String?
    package var topics: [Glob] = []
    package var tags: [Glob] = []

    package init(key: Digest) { self.key = key }

    func check(_ registration: Registration) throws(Problem) {
        if let topic = registration.topics?.first(where: { name in !topics.contains { $0.matches(name) } }) {
            throw Problem(
                403, "topic_not_allowed", "A client may not join \(topic.text.quoted). See client_topics.",
                pointer: "/topics")
        }
        if let tag = registration.tags?.keys.filter({ name in !tags.contains { $0.matches(name) } }).min() {
            throw Problem(
                403, "tag_not_allowed", "A client may not set \(tag.text.quoted). See client_tags.", pointer: "/tags")
        }
    }
}
