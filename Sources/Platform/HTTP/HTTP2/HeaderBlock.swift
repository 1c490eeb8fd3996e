import Basics

/// Outgoing HTTP/2 headers in one run of bytes, so that those of a fan-out are spelled once and then only copied.
package struct HeaderBlock: Sendable {
    struct Field {
        let nameLength: Int
        let valueLength: Int
        let isUnique: Bool
    }

    private(set) var bytes: [UInt8] = []
    private(set) var fields: [Field] = []

    package init() {}

    package init(capacity: Int) {
        bytes.reserveCapacity(capacity)
        fields.reserveCapacity(6)
    }

    package init(_ headers: [Header]) {
        for header in headers { add(header.name, header.value) }
    }

    /// `isUnique` keeps a value that will not come again out of HPACK's small table.
    package mutating func add(_ name: String, _ value: String, isUnique: Bool = false) {
        add(name, isUnique: isUnique) { $0.append(headerValue: value) }
    }

    /// `value` appends bytes that it knows to be fit for a header.
    package mutating func add(_ name: String, isUnique: Bool, value: (inout [UInt8]) -> Void) {
        bytes.append(text: name)
        let start = bytes.count
        value(&bytes)
        fields.append(Field(nameLength: name.utf8.count, valueLength: bytes.count - start, isUnique: isUnique))
    }

    package mutating func add(contentsOf other: HeaderBlock) {
        bytes += other.bytes
        fields += other.fields
    }

    var list: [Header] {
        var rest: ArraySlice<UInt8> = bytes[...]
        return fields.map { field in
            defer { rest = rest.dropFirst(field.nameLength + field.valueLength) }
            return Header(
                String(utf8: rest.prefix(field.nameLength)),
                String(utf8: rest.dropFirst(field.nameLength).prefix(field.valueLength)))
        }
    }

    package mutating func removeAll() {
        bytes.removeAll(keepingCapacity: true)
        fields.removeAll(keepingCapacity: true)
    }
}
