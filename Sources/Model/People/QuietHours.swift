import Basics
import JSON

/// A part of each day, by a wall clock. It may cross midnight, and is empty when both ends are the same.
package struct QuietHours: Equatable, Sendable {
    package enum Field: String, Vocabulary { case from, to }

    package static let timeForm: String = "a time of day in whole minutes from 00:00 to 23:59, such as 22:00"
    private static let day: Int = 86_400

    /// In minutes after midnight. `from` is inside, and `to` is not.
    package let from: Int
    package let to: Int

    package init(from: Int, to: Int) {
        self.from = from
        self.to = to
    }

    /// Reads `07:30` or `7:30`, and `07:30:00` or `07:30:00.000`, as a database prints a time.
    package static func minutes(in text: String) -> Int? {
        guard let (hours, rest) = text.trimmed.split(once: ":") else { return nil }
        let (minutes, seconds): (String, String) = rest.split(once: ":") ?? (rest, "00")
        let (whole, fraction): (String, String) = seconds.split(once: ".") ?? (seconds, "")
        guard (1...2).contains(hours.utf8.count), minutes.utf8.count == 2, (hours + minutes).utf8.allSatisfy(\.isDigit),
            whole == "00", fraction.allSatisfy({ $0 == "0" }),
            let hour = Int(hours), let minute = Int(minutes), hour < 24, minute < 60
        else { return nil }
        return 60 * hour + minute
    }

    /// When the window that `now` is in ends. Nil outside one.
    package func end(ofWindowAt now: Timestamp, in zone: TimeZone) -> Timestamp? {
        let clock: LocalTime = zone.localTime(at: now)
        let elapsed: Int = Self.withinDay(clock.seconds - 60 * from)
        let remaining: Int = Self.withinDay(60 * (to - from)) - elapsed
        guard remaining > 0 else { return nil }
        let end: Timestamp = zone.moment(of: LocalTime(seconds: clock.seconds + remaining))
        // In the hour that daylight saving repeats, the clock has shown the end once already.
        return end > now ? end : now.rounded(downTo: .seconds(1)) + .seconds(remaining)
    }

    package var json: JSON { ["from": .string(Self.text(from)), "to": .string(Self.text(to))] }

    private static func withinDay(_ seconds: Int) -> Int { (seconds % day + day) % day }

    private static func text(_ minutes: Int) -> String {
        [minutes / 60, minutes % 60].map { $0 < 10 ? "0\($0)" : "\($0)" }.joined(separator: ":")
    }
}
