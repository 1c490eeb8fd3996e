import Basics
import Engine
import Model

/// Keeping the sums from which statistics are read, so that nobody has to read the log for them.
extension Writer {
    static let tallySpans: [TimeSpan] = [.hours(1), .minutes(1)]

    func count(_ outcome: Tally.Outcome, app: Int, at time: Timestamp) {
        if let last = tallies.indices.last, tallies[last].app == app, tallies[last].tally.time == time,
            tallies[last].tally.outcome == outcome
        {
            tallies[last].tally.count += 1
        } else {
            tallies.append((app, Tally(time: time, outcome: outcome, count: 1)))
        }
    }

    func saveTallies() throws {
        struct Key: Hashable {
            let app: Int
            let minute: Timestamp
            let outcome: Tally.Outcome

            /// Nodes that write in the same order do not deadlock.
            var order: (Int, Int, String) { (app, outcome.status.code, outcome.reason ?? "") }
        }
        let keyed = exchange(&tallies, with: []).map {
            (Key(app: $0, minute: $1.time.rounded(downTo: .minutes(1)), outcome: $1.outcome), $1.count)
        }
        for (key, count) in Dictionary(keyed, uniquingKeysWith: +).sorted(by: { $0.key.order < $1.key.order }) {
            for span in Self.tallySpans {
                try database.sql(
                    """
                    INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?)
                    ON CONFLICT (app, span, start, provider, status, reason) DO UPDATE SET count = tallies.count +
                        excluded.count
                    """
                ).bind(key.app).bind(span.milliseconds).bind(key.minute.rounded(downTo: span)).bind(
                    key.outcome.provider?.code ?? -1
                )
                .bind(key.outcome.status.code).bind(key.outcome.reason ?? "").bind(count).run()
            }
            if let app = app(withID: key.app) {
                changes.logged.append((app.profile.name, Tally(time: key.minute, outcome: key.outcome, count: count)))
            }
        }
    }
}
