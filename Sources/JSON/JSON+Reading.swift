import Basics

/// An enum whose cases are the words that a caller may use: field names, or the values of one field.
package protocol Vocabulary: CaseIterable, RawRepresentable, Hashable, Sendable where RawValue == String {}

extension Vocabulary {
    package static var words: [String] { allCases.map(\.rawValue) }
}

/// Typed readers for callers' documents. Each throws an `InputProblem` that says what it expected.
extension JSON {
    /// Visits an object's fields, refusing unknown and repeated ones. A `null` counts as absent unless it is wanted.
    package func readFields<Field: Vocabulary>(
        keepingNulls: Bool = false, _ visit: (Field, JSON) throws -> Void
    ) throws {
        guard let members else {
            throw mismatch("an object with fields such as \(alternatives(Array(Field.words.prefix(4))))")
        }
        for index in members.indices {
            let member = members[index]
            try Self.inside(member.name) {
                guard let field = Field(rawValue: member.name) else {
                    let advice = suggestion(for: member.name, among: Field.words)
                    throw InputProblem("is not a known field. \(advice)", code: "unknown_field")
                }
                // Short, because every earlier name is a different one of `Field`.
                guard !members[..<index].contains(where: { $0.name == member.name }) else {
                    throw InputProblem("is given twice.")
                }
                if keepingNulls || !member.value.isNull { try visit(field, member.value) }
            }
        }
    }

    package func readObject() throws -> [Member] {
        guard let members else { throw mismatch("an object") }
        return members
    }

    package func readList<Item>(limit: Int, _ read: (JSON) throws -> Item) throws -> [Item] {
        guard let elements else { throw mismatch("a list") }
        guard elements.count <= limit else {
            throw InputProblem("has \(elements.count) entries; the limit is \(limit).")
        }
        return try elements.indices.map { index in try Self.inside(String(index)) { try read(elements[index]) } }
    }

    package func readString() throws -> String {
        guard let string else { throw mismatch("a string") }
        return string
    }

    package func readBool() throws -> Bool {
        guard case .bool(let flag) = self else { throw mismatch("true or false") }
        return flag
    }

    /// Takes `3.0` for 3, as languages without an integer type write it.
    package func readInteger(in range: ClosedRange<Int>) throws -> Int {
        guard case .number(let digits) = self else { throw mismatch("a whole number") }
        guard let value = Int(digits) ?? Double(digits).flatMap(Int.init(exactly:)), range.contains(value) else {
            throw InputProblem("must be a whole number from \(range.lowerBound) to \(range.upperBound).")
        }
        return value
    }

    package func readNumber(in range: ClosedRange<Double>) throws -> Double {
        guard case .number(let digits) = self else { throw mismatch("a number") }
        guard let value = Double(digits), range.contains(value) else {
            throw InputProblem("must be a number from \(range.lowerBound) to \(range.upperBound).")
        }
        return value
    }

    package func readWord<Word: Vocabulary>() throws -> Word {
        guard let word = string.flatMap(Word.init) else {
            throw InputProblem("must be \(alternatives(Word.words)).")
        }
        return word
    }

    package func readTime() throws -> Timestamp {
        let example = "an RFC 3339 time with its offset, such as 2027-01-05T09:00:00Z"
        if case .number = self { throw InputProblem("must be \(example), not a number of seconds or milliseconds.") }
        guard let time = string.flatMap(Timestamp.init(rfc3339:)) else { throw InputProblem("must be \(example).") }
        return time
    }

    /// Places any problem that `read` finds under `name`.
    package static func inside<Value>(_ name: @autoclosure () -> String, _ read: () throws -> Value) throws -> Value {
        do { return try read() } catch let problem as InputProblem { throw problem.under(name()) }
    }

    package func mismatch(_ expected: String) -> InputProblem {
        let found =
            switch self {
            case .null: "null"
            case .bool(let flag): String(flag)
            case .number: "a number"
            case .string: "a string"
            case .array: "a list"
            case .object: "an object"
            }
        return InputProblem("must be \(expected), not \(found).")
    }
}
