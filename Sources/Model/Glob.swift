/// A pattern in which `*` stands for any run of characters and `?` for any one.
package struct Glob: Hashable, Sendable {
    private let pattern: [Unicode.Scalar]

    package init(_ pattern: String) { self.pattern = Array(pattern.unicodeScalars) }

    /// Only the latest star is ever taken back, so no name can make this slow.
    package func matches(_ name: Name) -> Bool {
        let text = Array(name.text.unicodeScalars)
        var (inPattern, inText): (Int, Int) = (0, 0)
        var star: (inPattern: Int, inText: Int)?
        while inText < text.count {
            let symbol = inPattern < pattern.count ? pattern[inPattern] : nil
            if symbol == "*" {
                inPattern += 1
                star = (inPattern, inText)
            } else if symbol == "?" || symbol == text[inText] {
                (inPattern, inText) = (inPattern + 1, inText + 1)
            } else if let last = star {
                (inPattern, inText) = (last.inPattern, last.inText + 1)
                star = (inPattern, inText)
            } else {
                return false
            }
        }
        return pattern[inPattern...].allSatisfy { $0 == "*" }
    }
}
