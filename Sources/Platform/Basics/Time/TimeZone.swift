import Synchronization

/// A zone of the system's tz database. Foundation's would add 40 MB of ICU to the binary.
package final class TimeZone: Sendable {
    package static let utc: TimeZone = TimeZone(name: "UTC", changes: [], rule: ZoneRule(offset: 0))
    /// Every zone lies between these offsets.
    package static let offsets: ClosedRange<Int> = -12 * 3600...14 * 3600

    /// A file is a few kilobytes, and is read once. Names without a file are remembered too, up to a limit.
    private static let known: Mutex<[String: TimeZone?]> = Mutex([:])

    package let name: String
    /// In rising order of `at`, in Unix seconds.
    private let changes: [(at: Int, offset: Int)]
    /// For the time after the last change.
    private let rule: ZoneRule

    private init(name: String, changes: [(at: Int, offset: Int)], rule: ZoneRule) {
        self.name = name
        self.changes = changes
        self.rule = rule
    }

    package convenience init(name: String, fixedOffset: Int) {
        self.init(name: name, changes: [], rule: ZoneRule(offset: fixedOffset))
    }

    /// Takes `Europe/Paris`, and `GMT+0530`, which is what iOS calls a zone that has no name.
    package static func named(_ name: String) -> TimeZone? {
        if name == "UTC" { return utc }
        if let offset = fixedOffset(name) { return TimeZone(name: name, fixedOffset: offset) }
        if let answer = known.withLock({ $0[name] }) { return answer }
        guard name.utf8.count <= 64, name.first?.isUppercase == true, !name.contains("//"),
            name.utf8.allSatisfy({ $0.isAlphanumeric || "/_+-".utf8.contains($0) })
        else { return nil }
        let file = try? Files.read((Terminal.variable("TZDIR") ?? "/usr/share/zoneinfo") + "/" + name)
        let zone = file.flatMap { TimeZone(name: name, file: $0[...]) }
        known.withLock { if zone != nil || $0.count < 2000 { $0[name] = .some(zone) } }
        return zone
    }

    package func localTime(at time: Timestamp) -> LocalTime {
        LocalTime(seconds: time.unixSeconds + offset(at: time.unixSeconds))
    }

    /// A time that daylight saving skips moves forward by the length of the gap. One that it repeats is the first.
    package func moment(of local: LocalTime) -> Timestamp {
        let (before, after) = (offset(at: local.seconds - 86_400), offset(at: local.seconds + 86_400))
        let fitting = [before, after].first { offset(at: local.seconds - $0) == $0 }
        return local.moment(atOffset: fitting ?? before)
    }

    /// In seconds east of UTC.
    package func offset(at time: Timestamp) -> Int { offset(at: time.unixSeconds) }

    private func offset(at seconds: Int) -> Int {
        guard let last = changes.last, seconds < last.at else { return rule.offset(at: seconds) }
        return (changes.last { $0.at <= seconds } ?? changes[0]).offset
    }

    private static func fixedOffset(_ name: String) -> Int? {
        let digits = name.dropFirst(4).filter { $0 != ":" }
        guard name.hasPrefix("GMT+") || name.hasPrefix("GMT-"), digits.utf8.count == 4,
            digits.utf8.allSatisfy(\.isDigit), let number = Int(digits), number % 100 < 60
        else { return nil }
        let offset = (number / 100 * 3600 + number % 100 * 60) * (name.hasPrefix("GMT-") ? -1 : 1)
        return offsets.contains(offset) ? offset : nil
    }

    /// Reads TZif (RFC 8536): a block with 32-bit times, which is skipped, one with 64-bit times, and a rule.
    private convenience init?(name: String, file: ArraySlice<UInt8>) {
        func number(_ bytes: ArraySlice<UInt8>, at start: Int, size: Int) -> Int {
            let field = bytes.dropFirst(start).prefix(size)
            return field.reduce(field.first ?? 0 >= 0x80 ? -1 : 0) { $0 << 8 | Int($1) }
        }
        func layout(of block: ArraySlice<UInt8>, timeSize: Int) -> (times: Int, length: Int)? {
            let counts = (0..<6).map { number(block, at: 20 + 4 * $0, size: 4) }
            let length = zip(counts, [1, 1, timeSize + 4, timeSize + 1, 6, 1]).reduce(44) { $0 + $1.0 * $1.1 }
            let isWhole = block.starts(with: "TZif".utf8) && counts.allSatisfy { $0 >= 0 } && length <= block.count
            return isWhole ? (counts[3], length) : nil
        }
        guard let old = layout(of: file, timeSize: 4), case let block = file.dropFirst(old.length),
            let (times, length) = layout(of: block, timeSize: 8),
            let rule = ZoneRule(String(utf8: block.dropFirst(length)).trimmed)
        else { return nil }
        let changes = (0..<times).map { index in
            let type = number(block, at: 44 + 8 * times + index, size: 1) & 0xFF
            return (number(block, at: 44 + 8 * index, size: 8), number(block, at: 44 + 9 * times + 6 * type, size: 4))
        }
        self.init(name: name, changes: changes, rule: rule)
    }
}
