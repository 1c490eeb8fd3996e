import Basics
import JSON

/// Bounds in a `where`, all of which must hold.
struct Comparison<Value: Comparable & Sendable>: Sendable {
    enum Relation: String, Vocabulary { case gt, gte, lt, lte }

    private var bounds: [(relation: Relation, value: Value)] = []

    init(reading json: JSON, bound: (JSON) throws -> Value) throws {
        try json.readFields { (relation: Relation, value: JSON) in bounds.append((relation, try bound(value))) }
        guard !bounds.isEmpty else { throw InputProblem("needs \(alternatives(Relation.words)).") }
    }

    func holds(for value: Value?) -> Bool {
        guard let value else { return false }
        return bounds.allSatisfy { bound in
            switch bound.relation {
            case .gt: value > bound.value
            case .gte: value >= bound.value
            case .lt: value < bound.value
            case .lte: value <= bound.value
            }
        }
    }
}

/// Dotted numbers. Reading stops at any other character, and missing parts are 0.
struct AppVersion: Comparable, Sendable {
    /// Without zeros at the end.
    private var parts: [Int] = []

    /// Nil unless it starts with a digit.
    init?(_ text: String) {
        guard text.utf8.first?.isDigit == true else { return nil }
        let dotted: Substring.UTF8View = text[...].utf8.prefix { $0.isDigit || $0 == .ascii(".") }
        for digits in dotted.split(separator: .ascii("."), omittingEmptySubsequences: false) {
            guard !digits.isEmpty else { break }
            parts.append(Int(Substring(digits)) ?? .max)
        }
        while parts.last == 0 { parts.removeLast() }
    }

    init(reading json: JSON) throws {
        if case .number = json { throw InputProblem("must be a string: as numbers, 5.1 and 5.10 are the same.") }
        guard let version = AppVersion(try Name(reading: json).text) else {
            throw InputProblem("must be dotted numbers, such as \"5.2\".")
        }
        self = version
    }

    static func < (left: AppVersion, right: AppVersion) -> Bool { left.parts.lexicographicallyPrecedes(right.parts) }
}

extension Double {
    /// Nil for all but a decimal number. `Double` itself would also read `nan`, `inf` and `0x10`.
    init?(decimal text: String) {
        guard text.utf8.allSatisfy({ $0.isDigit || "+-.eE".utf8.contains($0) }) else { return nil }
        self.init(text)
    }
}
