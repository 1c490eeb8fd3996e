import Basics

/// A JSON value that keeps what senders care about: numbers keep their digits, and objects their order.
@usableFromInline
package enum JSON: Equatable, Sendable {
    case null
    case bool(Bool)
    case number(String)
    case string(String)
    case array([JSON])
    case object([Member])

    @usableFromInline
    package struct Member: Equatable, Sendable {
        package let name: String
        package var value: JSON

        package init(_ name: String, _ value: JSON) {
            self.name = name
            self.value = value
        }
    }

    package static func integer(_ value: Int) -> JSON { .number(String(value)) }

    package subscript(name: String) -> JSON? {
        guard case .object(let members) = self else { return nil }
        return members.indices.first { members[$0].name.isSame(as: name) }.map { members[$0].value }
    }

    package var members: [Member]? { if case .object(let members) = self { members } else { nil } }
    package var elements: [JSON]? { if case .array(let elements) = self { elements } else { nil } }
    package var string: String? { if case .string(let text) = self { text } else { nil } }
    package var integer: Int? { if case .number(let digits) = self { Int(digits) } else { nil } }
    package var isNull: Bool { if case .null = self { true } else { false } }

    /// The object with another value for one of its members.
    package func replacing(_ name: String, with value: JSON) -> JSON {
        .object((members ?? []).map { $0.name == name ? Member(name, value) : $0 })
    }

    /// The object with other entries for those of its members that are lists.
    package func mappingLists(_ transform: (_ name: String, _ entries: [JSON]) -> [JSON]) -> JSON {
        .object(
            (members ?? []).map { member in
                member.value.elements.map { Member(member.name, .array(transform(member.name, $0))) } ?? member
            })
    }

    /// Compact UTF-8.
    package var bytes: [UInt8] {
        var writer = JSONWriter()
        writer.value(self)
        return writer.finish()
    }

    package var text: String { String(decoding: bytes, as: UTF8.self) }
}

extension JSON: ExpressibleByDictionaryLiteral, ExpressibleByStringLiteral {
    @usableFromInline package init(dictionaryLiteral members: (String, JSON)...) {
        self = .object(members.map(Member.init))
    }
    @usableFromInline package init(stringLiteral text: String) { self = .string(text) }
}
