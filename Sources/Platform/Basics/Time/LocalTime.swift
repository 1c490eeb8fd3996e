/// What a wall clock shows, in no zone: seconds since it showed 1970-01-01T00:00.
package struct LocalTime: Hashable, Comparable, Sendable {
    package let seconds: Int

    package init(seconds: Int) { self.seconds = seconds }
    package init(day: Day, seconds: Int) { self.seconds = day.number * 86_400 + seconds }

    /// Reads `2027-01-05T09:00`, with or without seconds. An offset is refused.
    package init?(_ text: String) {
        let text = text.trimmed
        guard let time = Timestamp(rfc3339: text + (text.utf8.count == 16 ? ":00Z" : "Z")) else { return nil }
        seconds = time.unixSeconds
    }

    package var day: Day { Day(number: (seconds - (seconds < 0 ? 86_399 : 0)) / 86_400) }

    /// When clocks that are `offset` seconds ahead of UTC show it.
    package func moment(atOffset offset: Int) -> Timestamp { Timestamp(milliseconds: (seconds - offset) * 1000) }

    package static func < (left: LocalTime, right: LocalTime) -> Bool { left.seconds < right.seconds }
}

/// A day of the Gregorian calendar, counted from 1970-01-01.
package struct Day: Hashable, Sendable {
    package let number: Int

    package init(number: Int) { self.number = number }

    /// Month 13 is the January after. For years from 1 on.
    package init(year: Int, month: Int, day: Int) {
        // Years that start in March have the leap day last, and every five of their months have 153 days.
        let (years, months) = month > 2 ? (year, month - 3) : (year - 1, month + 9)
        number = years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 719_469
    }

    /// Sunday is 0.
    package var weekday: Int { (number % 7 + 11) % 7 }

    package var date: (year: Int, month: Int, day: Int) {
        var year = 1971 + number * 400 / 146_097
        while Day(year: year, month: 1, day: 1).number > number { year -= 1 }
        var month = 1 + (number - Day(year: year, month: 1, day: 1).number) / 31
        if Day(year: year, month: month + 1, day: 1).number <= number { month += 1 }
        return (year, month, number - Day(year: year, month: month, day: 1).number + 1)
    }
}
