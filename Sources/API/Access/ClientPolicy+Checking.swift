import Access
import Basics
import JSON
import Model

extension ClientPolicy {
    func check(_ registration: Registration) throws(Problem) {
        if let topic = registration.topics?.first(where: { name in !topics.contains { $0.matches(name.text) } }) {
            throw Problem(
                403, "topic_not_allowed", "A client may not join \(topic.text.quoted). See client_topics.",
                pointer: "/topics")
        }
        if let tag = registration.tags?.keys.filter({ name in !tags.contains { $0.matches(name.text) } }).min() {
            throw Problem(
                403, "tag_not_allowed", "A client may not set \(tag.text.quoted). See client_tags.", pointer: "/tags")
        }
    }
}
