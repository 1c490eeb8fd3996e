import Basics
import JSON

/// For how long a push is worth delivering.
package enum Lifetime: Equatable, Sendable {
    case unspecified
    case nowOrNever
    case span(TimeSpan)
    case until(Timestamp)

    package static let longest: TimeSpan = .days(30)

    init(readingTTL json: JSON) throws {
        if case .number(let digits) = json, Double(digits) ?? 0 > Double(Self.longest.wholeSeconds) {
            throw InputProblem(
                """
                is over 30 days. It counts seconds from now: not milliseconds, and not a Unix time (use expires_at for \
                a time).
                """
            )
        }
        let seconds = try json.readInteger(in: 0...Self.longest.wholeSeconds)
        self = seconds == 0 ? .nowOrNever : .span(.seconds(seconds))
    }

    /// When Martlet stops trying a push that fell due at `due`.
    package func deadline(from due: Timestamp) -> Timestamp {
        switch self {
        case .unspecified: due + .hours(24)
        case .nowOrNever: due + .seconds(10)
        case .span(let span): due + span
        case .until(let time): time
        }
    }
}
