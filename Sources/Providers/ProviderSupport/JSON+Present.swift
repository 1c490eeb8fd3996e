import JSON

extension JSON.Member {
    /// A member for each text that is not nil.
    package static func present(_ texts: KeyValuePairs<String, String?>) -> [JSON.Member] {
        texts.compactMap { name, text in text.map { JSON.Member(name, .string($0)) } }
    }
}
