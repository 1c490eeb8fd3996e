/// How a zone goes on for ever, in the notation of POSIX: `CET-1CEST,M3.5.0,M10.5.0/3`.
struct ZoneRule {
    /// The nth weekday of a month, 5 being the last, at a time on the clock that is about to change.
    private struct Change {
        let month: Int
        let week: Int
        let weekday: Int
        let seconds: Int

        init?(_ text: Substring) {
            let parts = text.split(separator: "/")
            guard text.hasPrefix("M"),
                case let fields = parts[0].dropFirst().split(separator: ".").compactMap({ UInt8($0) }),
                fields.count == 3, let seconds = ZoneRule.seconds(parts.dropFirst().first ?? "2")
            else { return nil }
            (month, week, weekday, self.seconds) = (Int(fields[0]), Int(fields[1]), Int(fields[2]), seconds)
        }

        func time(in year: Int) -> LocalTime {
            let first = Day(year: year, month: month, day: 1)
            var day = first.number + (weekday - first.weekday + 7) % 7 + (week - 1) * 7
            if day >= Day(year: year, month: month + 1, day: 1).number { day -= 7 }
            return LocalTime(day: Day(number: day), seconds: seconds)
        }
    }

    private let standard: Int
    private var daylight: (offset: Int, start: Change, end: Change)?

    init(offset: Int) { standard = offset }

    init?(_ text: String) {
        let parts = text.split(separator: ",")
        // What is left between the names, which are letters or in angle brackets. These count westward.
        let unbracketed = (parts.first ?? "").split(separator: "<").map { $0.split(once: ">")?.after ?? String($0) }
        let offsets = unbracketed.flatMap { $0.split(whereSeparator: \.isLetter) }.compactMap(Self.seconds)
        guard let west = offsets.first else { return nil }
        standard = -west
        guard parts.count > 1 else { return }
        guard parts.count == 3, let start = Change(parts[1]), let end = Change(parts[2]) else { return nil }
        daylight = (offsets.count > 1 ? -offsets[1] : standard + 3600, start, end)
    }

    func offset(at seconds: Int) -> Int {
        guard let daylight else { return standard }
        let year = LocalTime(seconds: seconds + standard).day.date.year
        let start = daylight.start.time(in: year).seconds - standard
        let end = daylight.end.time(in: year).seconds - daylight.offset
        let isDaylight = start < end ? (start..<end).contains(seconds) : !(end..<start).contains(seconds)
        return isDaylight ? daylight.offset : standard
    }

    /// Reads `[+-]h[:mm[:ss]]`.
    private static func seconds(_ text: Substring) -> Int? {
        let fields = text.drop { $0 == "-" || $0 == "+" }.split(separator: ":").map { UInt8($0) }
        guard !fields.isEmpty, !fields.contains(nil) else { return nil }
        return zip(fields, [3600, 60, 1]).reduce(0) { $0 + Int($1.0 ?? 0) * $1.1 } * (text.hasPrefix("-") ? -1 : 1)
    }
}
