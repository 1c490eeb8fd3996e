import Glibc

extension Timestamp: CustomStringConvertible {
    /// Reads RFC 3339, such as `2027-01-05T09:00:00.25+01:00`. A time without an offset is refused.
    package init?(rfc3339 text: String) {
        var rest = Array(text.trimmed.uppercased().utf8)[...]
        func number(_ digits: Int, in range: ClosedRange<Int>, then separators: String = "") -> Int? {
            let field = rest.prefix(digits)
            guard field.count == digits, field.allSatisfy(\.isDigit) else { return nil }
            rest = rest.dropFirst(digits)
            guard separators.isEmpty || rest.popFirst().map(separators.utf8.contains) == true else { return nil }
            let value = field.reduce(0) { $0 * 10 + Int($1 - .ascii("0")) }
            return range.contains(value) ? value : nil
        }
        guard let year = number(4, in: 1...9999, then: "-"), let month = number(2, in: 1...12, then: "-"),
            let day = number(2, in: 1...31, then: "T "), let hour = number(2, in: 0...23, then: ":"),
            let minute = number(2, in: 0...59, then: ":"), let second = number(2, in: 0...60)
        else { return nil }

        var fraction = 0
        if rest.first == .ascii(".") {
            let digits = rest.dropFirst().prefix(while: \.isDigit)
            guard !digits.isEmpty else { return nil }
            rest = rest.dropFirst(digits.count + 1)
            fraction = (digits + Array("00".utf8)).prefix(3).reduce(0) { $0 * 10 + Int($1 - .ascii("0")) }
        }

        var offset = 0
        guard let sign = rest.popFirst() else { return nil }
        if sign != .ascii("Z") {
            // The space is a plus sign that went through a query string unescaped.
            guard "+- ".utf8.contains(sign), let hours = number(2, in: 0...23) else { return nil }
            if rest.first == .ascii(":") { rest = rest.dropFirst() }
            guard let minutes = number(2, in: 0...59) else { return nil }
            offset = (hours * 60 + minutes) * (sign == .ascii("-") ? -60 : 60)
        }

        let date = Day(year: year, month: month, day: day)
        guard rest.isEmpty, date.date.day == day else { return nil }  // 30 February comes back as a day of March.
        self.init(milliseconds: (date.number * 86_400 + hour * 3600 + minute * 60 + second - offset) * 1000 + fraction)
    }

    /// In UTC with milliseconds.
    package var rfc3339: [24 of UInt8] {
        let time = clamped
        let (date, second) = (Day(number: time.unixDay).date, time.unixSeconds % 86_400)
        var (text, end): ([24 of UInt8], Int) = (.init(repeating: 0), 0)
        @inline(__always) func field(_ value: Int, digits: Int, then separator: Unicode.Scalar) {
            var rest = UInt32(value)
            for place in (end..<end + digits).reversed() {
                (text[place], rest) = (.ascii("0") + UInt8(rest % 10), rest / 10)
            }
            text[end + digits] = .ascii(separator)
            end += digits + 1
        }
        field(date.year, digits: 4, then: "-")
        field(date.month, digits: 2, then: "-")
        field(date.day, digits: 2, then: "T")
        field(second / 3600, digits: 2, then: ":")
        field(second / 60 % 60, digits: 2, then: ":")
        field(second % 60, digits: 2, then: ".")
        field(time.milliseconds % 1000, digits: 3, then: "Z")
        return text
    }

    package var description: String {
        let text = rfc3339
        return String(utf8: text.span)
    }

    /// The form of HTTP's `Date` header.
    package var httpDate: String {
        var (seconds, date) = (clamped.unixSeconds, tm())
        gmtime_r(&seconds, &date)
        var text = [CChar](repeating: 0, count: 32)
        let length = strftime(&text, text.count, "%a, %d %b %Y %H:%M:%S GMT", &date)
        return String(utf8: text.prefix(length).map(UInt8.init(bitPattern:)))
    }

    /// Clamped to the years 1970 to 9999, which the text forms can hold.
    private var clamped: Timestamp { Timestamp(milliseconds: min(max(0, milliseconds), 253_402_300_799_999)) }
}
