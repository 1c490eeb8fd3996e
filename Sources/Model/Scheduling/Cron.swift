import Basics
import JSON

/// A crontab line's five fields: minute, hour, day of the month, month and day of the week.
package struct Cron: Sendable {
    private static let shorthands: [String: String] = [
        "@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *",
        "@yearly": "0 0 1 1 *",
    ]
    private static let monthNames: [String] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ]
    private static let weekdayNames: [String] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]

    private let minutes: [Int]
    private let hours: [Int]
    private let days: [Int]
    private let months: [Int]
    private let weekdays: [Int]
    /// As in every cron, a day need fit only one of its two fields when neither starts with a star.
    private let isEitherDay: Bool

    package init(_ text: String) throws {
        let line = text.lowercased().trimmed
        let fields = (Self.shorthands[line] ?? line).split(whereSeparator: \.isWhitespace)
        guard fields.count == 5 else {
            throw InputProblem(
                """
                has \(fields.count) fields. It takes five: minute, hour, day, month and weekday, as in 0 9 * * \
                MON-FRI.
                """
            )
        }
        minutes = try Self.values(of: fields[0], "minute", in: 0...59)
        hours = try Self.values(of: fields[1], "hour", in: 0...23)
        days = try Self.values(of: fields[2], "day", in: 1...31)
        months = try Self.values(of: fields[3], "month", in: 1...12, names: Self.monthNames)
        weekdays = try Self.values(of: fields[4], "weekday", in: 0...7, names: Self.weekdayNames).map { $0 % 7 }
        isEitherDay = !fields[2].hasPrefix("*") && !fields[4].hasPrefix("*")
        guard next(after: .distantPast, in: .utc) != nil else { throw InputProblem("names a day that never comes.") }
    }

    package func next(after time: Timestamp, in zone: TimeZone) -> Timestamp? {
        // A time that daylight saving skips happens later than it reads, so the search starts a little early.
        let start = LocalTime(seconds: zone.localTime(at: time).seconds - 3 * 3600)
        // 29 February falls on a given weekday once in 28 years, or 40 across a century.
        for day in (start.day.number...start.day.number + 41 * 366).lazy.map(Day.init) where fits(day) {
            let times = hours.flatMap { hour in minutes.map { LocalTime(day: day, seconds: hour * 3600 + $0 * 60) } }
            if let next = times.lazy.filter({ $0 >= start }).map(zone.moment).first(where: { $0 > time }) {
                return next
            }
        }
        return nil
    }

    private func fits(_ day: Day) -> Bool {
        let date = day.date
        let (byDate, byWeekday) = (days.contains(date.day), weekdays.contains(day.weekday))
        return months.contains(date.month) && (isEitherDay ? byDate || byWeekday : byDate && byWeekday)
    }

    /// Reads a list of `*`, `5` or `1-5`, each with an optional `/step`.
    private static func values(of field: Substring, _ what: String, in range: ClosedRange<Int>, names: [String] = [])
        throws -> [Int]
    {
        var values: Set<Int> = []
        for part in field.split(separator: ",", omittingEmptySubsequences: false) {
            let (span, stepText) = part.split(once: "/") ?? (String(part), "1")
            var ends = span.split(separator: "-", omittingEmptySubsequences: false).map { word in
                Int(word) ?? names.firstIndex(of: String(word)).map { $0 + range.lowerBound }
            }
            // Sunday is both 0 and 7, and ends a range as 7.
            if names == weekdayNames, ends.count == 2, ends[0] != 0, ends[1] == 0 { ends[1] = 7 }
            let isOpen = span == "*" || ends.count == 1 && part.contains("/")
            guard ends.count <= 2, let low = span == "*" ? range.lowerBound : ends[0],
                let high = isOpen ? range.upperBound : ends[ends.count - 1], let step = Int(stepText),
                range.contains(low), range.contains(high), low <= high, (1...range.upperBound).contains(step)
            else {
                throw InputProblem(
                    """
                    has \(part.quoted) for the \(what). Use \(range.lowerBound) to \(range.upperBound), in the forms \
                    *, 5, 1-5, 1,3 or */2.
                    """
                )
            }
            values.formUnion(stride(from: low, through: high, by: step))
        }
        return values.sorted()
    }
}
