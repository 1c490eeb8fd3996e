import Basics

/// How many requests may be in flight to one server: enough to keep it busy, and few enough to keep its line short.
///
///     a timely answer ────────────────▶ one more, which doubles a full window in each round trip
///     a round of mostly late answers ─▶ as many as the server answers in its baseline and half the tolerance
///
/// The baseline is the server's latency when nothing waits in its line, and an answer is late when it exceeds that by
/// more than the tolerance. So a distant server, which is no slower with thousands in flight, gets thousands. One that
/// answers 200 a second, one after another, gets between 20 and 90. Times are uptimes.
struct RequestWindow {
    /// What the window knew of a request when it was sent.
    struct Ticket {
        let sentAt: TimeSpan
        /// So few were in flight that they cannot have held it up much.
        fileprivate let isUncrowded: Bool
    }

    static let initial: Int = 128
    /// The least of which a sixteenth, the share that is kept for small sends, is a whole request.
    static let minimum: Int = 16
    private static let leastTolerance: TimeSpan = .milliseconds(200)

    private(set) var limit: Int = RequestWindow.initial
    /// The first answer sets it.
    private var baseline: TimeSpan = .zero
    private var hasBaseline: Bool = false
    /// Whether the last round was mostly late. The window then does not grow in this one.
    private var wasLate: Bool = false
    /// Those of this round. A round lasts as long as a timely answer may take, and until it has enough to judge by.
    private var latencies: [TimeSpan] = []
    private var roundStartedAt: TimeSpan = .zero
    private var isRoundUncrowded: Bool = true
    /// The most that have been in flight since the round began. A window that is not used does not grow.
    private var peak: Int = 0

    /// `inFlight` includes this request.
    mutating func sent(inFlight: Int, now: TimeSpan) -> Ticket {
        peak = max(peak, inFlight)
        return Ticket(sentAt: now, isUncrowded: inFlight <= Self.minimum)
    }

    /// `inFlight` includes this request.
    mutating func answered(_ ticket: Ticket, inFlight: Int, now: TimeSpan) {
        let latency: TimeSpan = now - ticket.sentAt
        if latencies.count >= max(1, min(peak, Self.minimum)), now - roundStartedAt > longestTimely {
            endRound(now: now)
            latencies = []
            peak = inFlight
        }
        if latencies.isEmpty {
            roundStartedAt = now
            isRoundUncrowded = true
        }
        latencies.append(latency)
        if !ticket.isUncrowded { isRoundUncrowded = false }
        if !exchange(&hasBaseline, with: true) { baseline = latency }
        if !wasLate, limit < 2 * peak, latency <= longestTimely { limit += 1 }
    }

    private mutating func endRound(now: TimeSpan) {
        // It is the median because some servers always answer a few requests far sooner or later than the rest.
        latencies.sort()
        let median: TimeSpan = latencies[latencies.count / 2]
        if median > baseline {
            // With no line to blame, the server itself has changed. It is believed in steps, in case it only paused.
            if isRoundUncrowded { baseline = min(median, longestTimely * 2) }
        } else if 2 * latencies.count >= peak {
            // The quickest answers to a burst come first, so the baseline falls only on the word of the slowest.
            baseline = min(baseline, latencies[latencies.count - 1])
        }
        wasLate = median > longestTimely
        guard wasLate, !isRoundUncrowded else { return }
        let target: Int = baseline.milliseconds + tolerance.milliseconds / 2
        let fitting: Int = latencies.count * target / (now - roundStartedAt).milliseconds
        limit = max(Self.minimum, min(limit, fitting))
    }

    /// The latency of a distant server varies more.
    private var tolerance: TimeSpan { Self.leastTolerance + .milliseconds(baseline.milliseconds / 4) }
    private var longestTimely: TimeSpan { baseline + tolerance }
}
