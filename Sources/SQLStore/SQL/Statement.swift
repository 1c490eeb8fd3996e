import Basics

/// A driver's prepared statement. Parameters count from 1, and columns from 0.
protocol Prepared: AnyObject {
    func bind(_ value: Int?, at index: Int32)
    func bind(text: UnsafeBufferPointer<UInt8>?, at index: Int32)
    func bind(blob: UnsafeBufferPointer<UInt8>?, at index: Int32)
    /// For a statement without rows. A driver may put it off until its effect is needed.
    func run() throws(DatabaseError)
    /// Says that the query will be run with these values in this transaction.
    func anticipate() throws(DatabaseError)
    /// Moves to the next row. `mayStopEarly` says that there may be far more rows than will be read.
    func step(mayStopEarly: Bool) throws(DatabaseError) -> Bool
    func reset()
    func int(at column: Int32) -> Int?
    /// Good until the next step.
    func bytes(at column: Int32) -> UnsafeRawBufferPointer?
}

/// Values are bound in order by chaining `bind`, and running it makes it ready for new ones.
final class Statement {
    private let prepared: any Prepared
    private var bound: Int32 = 0

    init(_ prepared: any Prepared) { self.prepared = prepared }

    func bind(_ value: Int?) -> Statement {
        prepared.bind(value, at: nextIndex())
        return self
    }

    func bind(_ text: String?) -> Statement {
        let index = nextIndex()
        if var text {
            text.withUTF8 { prepared.bind(text: $0, at: index) }
        } else {
            prepared.bind(text: nil, at: index)
        }
        return self
    }

    func bind(utf8 bytes: [UInt8]?) -> Statement {
        let index = nextIndex()
        bytes?.withUnsafeBufferPointer { prepared.bind(text: $0, at: index) } ?? prepared.bind(text: nil, at: index)
        return self
    }

    func bind(blob bytes: [UInt8]?) -> Statement {
        let index = nextIndex()
        bytes?.withUnsafeBufferPointer { prepared.bind(blob: $0, at: index) } ?? prepared.bind(blob: nil, at: index)
        return self
    }

    func bind(_ time: Timestamp?) -> Statement { bind(time?.milliseconds) }

    func run() throws(DatabaseError) {
        defer { reset() }
        try prepared.run()
    }

    /// Lets a driver that talks to a server fetch the answers of a whole batch in one round trip.
    func anticipate() throws(DatabaseError) {
        defer { reset() }
        try prepared.anticipate()
    }

    func first<Value>(_ read: (inout Row) throws -> Value) throws -> Value? {
        defer { reset() }
        var row = Row(prepared)
        return try prepared.step(mayStopEarly: false) ? try read(&row) : nil
    }

    func all<Value>(_ read: (inout Row) throws -> Value) throws -> [Value] {
        defer { reset() }
        var values: [Value] = []
        while try prepared.step(mayStopEarly: false) {
            var row = Row(prepared)
            values.append(try read(&row))
        }
        return values
    }

    /// Visits rows for as long as `visit` returns true.
    func scan(_ visit: (inout Row) throws -> Bool) throws {
        defer { reset() }
        while try prepared.step(mayStopEarly: true) {
            var row = Row(prepared)
            guard try visit(&row) else { return }
        }
    }

    private func nextIndex() -> Int32 {
        bound += 1
        return bound
    }

    func reset() {
        prepared.reset()
        bound = 0
    }
}

/// The current row of a statement. Each call reads the next column.
struct Row {
    private let prepared: any Prepared
    private var column: Int32 = -1

    fileprivate init(_ prepared: any Prepared) { self.prepared = prepared }

    mutating func int() -> Int { optionalInt() ?? 0 }
    mutating func optionalInt() -> Int? { prepared.int(at: next()) }
    mutating func time() -> Timestamp { Timestamp(milliseconds: int()) }
    mutating func optionalTime() -> Timestamp? { optionalInt().map(Timestamp.init(milliseconds:)) }
    mutating func text() -> String? { prepared.bytes(at: next()).map { String(decoding: $0, as: UTF8.self) } }
    mutating func bytes() -> [UInt8]? { prepared.bytes(at: next()).map(Array.init) }

    private mutating func next() -> Int32 {
        column += 1
        return column
    }
}
