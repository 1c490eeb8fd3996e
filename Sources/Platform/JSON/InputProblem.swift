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

    /// RFC 6901. Nil when the fault is the whole document's.
    package var pointer: String? {
        path.isEmpty ? nil : path.map { "/" + $0.replacing("~", with: "~0").replacing("/", with: "~1") }.joined()
    }

    package var detail: String { detail(about: "The request") }

    /// `whole` stands for the document, when the fault is not one field's.
    package func detail(about whole: String) -> String {
        (path.isEmpty ? whole : path.joined(separator: ".").trimmed.quoted) + " " + complaint
    }
}
