import Basics
import Domain

extension Reader {
    func tallies(in span: Range<Timestamp>, step: TimeSpan, app: Int) throws -> [Tally] {
        let stored = Writer.tallySpans.first { step.milliseconds.isMultiple(of: $0.milliseconds) }
        return try database.sql(
            """
            SELECT start / ?1 * ?1, provider, status, reason, CAST(sum(count) AS BIGINT) FROM tallies
            WHERE app = ?2 AND span = ?3 AND start >= ?4 AND start < ?5 GROUP BY 1, 2, 3, 4 ORDER BY 1
            """
        ).bind(step.milliseconds).bind(app).bind(stored?.milliseconds).bind(span.lowerBound).bind(span.upperBound).all {
            row in
            let (time, provider, status, reason) = (
                row.time(), row.int(), try row.word() as Delivery.Status, row.text()
            )
            let outcome = Tally.Outcome(
                provider: try? ProviderKind(code: provider), status: status, reason: reason == "" ? nil : reason)
            return Tally(time: time, outcome: outcome, count: row.int())
        }
    }

    /// Looks only at the head of each lane.
    func oldestDue(app: Int, now: Timestamp) throws -> Timestamp? {
        var (oldest, lane): (Timestamp?, Int) = (nil, app << 12 - 1)
        // PostgreSQL's index has only the unclaimed rows.
        let heads = try database.prepare(
            """
            SELECT lane, due, first_due FROM queue WHERE lane > ? AND lane < ? \(isShared ? "AND owner IS NULL" : "")
            ORDER BY lane, due LIMIT 1
            """
        )
        while let head =
            try heads
            .bind(lane).bind((app + 1) << 12).first({ (lane: $0.int(), due: $0.time(), firstDue: $0.time()) })
        {
            lane = head.lane
            if head.due <= now { oldest = earliest(oldest, head.firstDue) }
        }
        return oldest
    }
}
