import Basics

/// Times and durations, which every option writes alike.
extension Arguments {
    static let timeHelp: String = """
        A TIME is a date such as 2026-12-25 or 2026-12-25T09:00 in this machine's zone, or an RFC 3339 time with its \
        offset. A DURATION is 90s, 15m, 1h or 7d.
        """

    /// With `looksBack`, a duration stands for that long ago.
    func time(_ name: String, looksBack: Bool = false) throws(UsageError) -> Timestamp? {
        if let local = self[name].flatMap(Self.localTime) {
            guard let zone = TimeZone.system else {
                throw UsageError("--\(name) has no offset, and TZ names no zone that is known. Add one, such as Z.")
            }
            return zone.moment(of: local)
        }
        let forms: String = "a date or a time, such as 2026-12-25, 2026-12-25T09:00 or 2026-12-25T09:00:00Z"
        return try value(name, forms + (looksBack ? ", or a duration such as 2h" : "")) { text in
            Timestamp(rfc3339: text) ?? (looksBack ? TimeSpan(text) : nil).map { Timestamp.now() - $0 }
        }
    }

    /// A bare number counts seconds, as in the API.
    func seconds(_ name: String) throws(UsageError) -> Int? {
        try value(name, "a duration of whole seconds, such as 90s, 15m, 1h or 7d") { text in
            Int(text) ?? TimeSpan(text).flatMap { $0.milliseconds.isMultiple(of: 1000) ? $0.wholeSeconds : nil }
        }
    }

    /// A date alone is its midnight.
    private static func localTime(_ text: String) -> LocalTime? {
        LocalTime(text) ?? LocalTime(text.trimmed + "T00:00")
    }
}
