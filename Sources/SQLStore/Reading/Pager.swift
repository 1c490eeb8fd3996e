import Basics
import Model

/// Fills a page from candidates that come newest first, and ends it early when they have cost too much.
struct Pager<Item: Sendable> {
    /// In rows passed over. Loading a row costs about as much as passing over twenty.
    private var budget: Int = 40_000
    private let limit: Int
    private var last: Cursor?
    private(set) var page: Page<Item> = Page()

    init(_ request: PageRequest) { limit = request.limit }

    /// Returns whether to go on. `load` is nil for a candidate already ruled out, and may rule it out too.
    mutating func offer(at cursor: Cursor, cost: Int = 1, load: (() throws -> Item?)?) throws -> Bool {
        budget -= load == nil ? cost : 20
        if let item = try load?() {
            guard page.items.count < limit else {
                page.next = last
                return false
            }
            page.items.append(item)
        }
        last = cursor
        if budget <= 0 { page.next = cursor }
        return budget > 0
    }

    /// Takes rows of an id and whether it may match, in falling order of id.
    mutating func fill(from candidates: Statement, load: @escaping (Int) throws -> Item?) throws {
        try candidates.scan { row in
            let id = row.int()
            return try offer(at: Cursor(id), load: row.int() == 0 ? nil : { try load(id) })
        }
    }
}

extension Database {
    /// The ids of `table` that a page may hold. Ids rise with `column`, so a period needs no index; the margin
    /// allows for a clock that was corrected, and the caller checks each row's own time.
    func idRange(of table: String, by column: String, in period: Period, before cursor: Cursor?) throws -> Range<Int> {
        let margin = TimeSpan.seconds(2)
        let low = try period.since.map { try firstID(of: table, with: column, atLeast: $0 - margin) } ?? 0
        let high = min(
            try period.until.map { try firstID(of: table, with: column, atLeast: $0 + margin) } ?? .max,
            cursor?.major ?? .max)
        return low..<max(low, high)
    }

    private func firstID(of table: String, with column: String, atLeast time: Timestamp) throws -> Int {
        let probe = try prepare("SELECT \(column) FROM \(table) WHERE id >= ? ORDER BY id LIMIT 1")
        var (low, high) = (0, (try prepare("SELECT max(id) FROM \(table)").first { $0.int() } ?? 0) + 1)
        while low < high {
            let middle = low + (high - low) / 2
            if try probe.bind(middle).first({ $0.time() }) ?? time < time { low = middle + 1 } else { high = middle }
        }
        return low
    }
}
