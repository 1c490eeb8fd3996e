import Basics

/// Something wrong with one value of a caller's document. Readers add to the path as the error travels outward.
package struct InputProblem: Error, Equatable {
    /// Continues a sentence that starts with the field's name: "must be a string."
    package let complaint: String
    package let code: String
    package private(set) var path: [String]

    package init(_ complaint: String, at path: String..., code: String = "invalid_field") {
        self.complaint = complaint
        self.code = code
        self.path = path
    }

    package func under(_ name: String) -> InputProblem {
        var problem = self
        problem.path.insert(name, at: 0)
        return problem
    }

    package func with(code: String) -> InputProblem {
        var problem: InputProblem = InputProblem(complaint, code: code)
        problem.path = path
        return problem
    }

    /// RFC 6901. Nil when the fault is the whole document's. It stops short of a name that is too long to repeat.
    package var pointer: String? {
        let steps: ArraySlice<String> = path.prefix { $0.utf8.count <= Self.nameLimit }
        guard !steps.isEmpty else { return nil }
        return steps.map { "/" + $0.replacing("~", with: "~0").replacing("/", with: "~1") }.joined()
    }

    package var detail: String { detail(about: "The request") }

    /// `whole` stands for the document, when the fault is not one field's.
    package func detail(about whole: String) -> String {
        let steps: [String] = path.map { String(utf8: $0.utf8.prefix(Self.nameLimit)) }
        return (steps.isEmpty ? whole : steps.joined(separator: ".").trimmed.quoted) + " " + complaint
    }

    /// In bytes. A caller's name for a field can be as long as its request, and describing a problem must stay quick.
    private static let nameLimit: Int = 4096
}
