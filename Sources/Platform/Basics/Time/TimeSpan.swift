/// A length of time in milliseconds. Arithmetic saturates, so no input can overflow it.
package struct TimeSpan: Hashable, Comparable, Sendable {
    package let milliseconds: Int

    package init(milliseconds: Int) { self.milliseconds = milliseconds }

    package static var zero: TimeSpan { .milliseconds(0) }
    package static func milliseconds(_ count: Int) -> TimeSpan { TimeSpan(milliseconds: count) }
    package static func seconds(_ count: Int) -> TimeSpan { .milliseconds(1000) * count }
    package static func minutes(_ count: Int) -> TimeSpan { .seconds(60) * count }
    package static func hours(_ count: Int) -> TimeSpan { .minutes(60) * count }
    package static func days(_ count: Int) -> TimeSpan { .hours(24) * count }

    package var wholeSeconds: Int { milliseconds / 1000 }

    package static func < (left: TimeSpan, right: TimeSpan) -> Bool { left.milliseconds < right.milliseconds }

    package static func + (left: TimeSpan, right: TimeSpan) -> TimeSpan {
        let (sum, overflow) = left.milliseconds.addingReportingOverflow(right.milliseconds)
        return .milliseconds(overflow ? (right.milliseconds > 0 ? .max : .min) : sum)
    }

    package static func - (left: TimeSpan, right: TimeSpan) -> TimeSpan { left + right * -1 }

    package static func * (span: TimeSpan, factor: Int) -> TimeSpan {
        let (product, overflow) = span.milliseconds.multipliedReportingOverflow(by: factor)
        return .milliseconds(overflow ? ((span.milliseconds < 0) == (factor < 0) ? .max : .min) : product)
    }
}

extension TimeSpan: LosslessStringConvertible {
    private static let units: [(suffix: String, span: TimeSpan)] = [
        ("d", .days(1)), ("h", .hours(1)), ("m", .minutes(1)), ("s", .seconds(1)), ("ms", .milliseconds(1)),
    ]

    /// Reads `250ms`, `10s`, `15m`, `12h` or `30d`. A bare number is refused, because its unit would be a guess.
    package init?(_ text: String) {
        let digits = text.prefix { $0.isASCII && $0.isNumber }
        let suffix = text.dropFirst(digits.count).trimmed
        guard let count = Int(digits), let unit = Self.units.first(where: { $0.suffix == suffix }) else { return nil }
        self = unit.span * count
    }

    package var description: String {
        guard milliseconds != 0, let unit = Self.units.first(where: { milliseconds % $0.span.milliseconds == 0 })
        else { return "0s" }
        return "\(milliseconds / unit.span.milliseconds)\(unit.suffix)"
    }
}
