import Basics
import Model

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
}
