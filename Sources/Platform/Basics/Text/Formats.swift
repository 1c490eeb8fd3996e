import CUnicode

/// How one locale writes numbers, money and times, by CLDR. A number is given in decimal, so no digit is lost on the way.
package struct Formats: Sendable {
    package static let english: Formats = Formats(language: "en", script: "", region: "")

    /// The regions that ICU lacks for a language share one entry.
    private static let shared: Memo<LocaleFormats> = Memo(limit: 256)
    /// Kept apart, since a region chooses between 12 and 24 hours even where ICU has no locale for it, as with `en-FR`.
    private static let times: Memo<Format> = Memo(limit: 512)

    private let locale: LocaleFormats
    private let timeTag: String

    /// The script and the region may be empty. A language that ICU lacks gets English.
    package init(language: String, script: String, region: String) {
        func exists(_ parts: [String]) -> Bool { unicode_has_formats(parts.joined(separator: "_")) }
        let stem: [String]? = [[language, script], [language]].first(where: exists)
        let regional: [String] = stem.map { region.isEmpty ? $0 : $0 + [region] } ?? ["en"]
        let found: [String] = exists(regional) ? regional : stem ?? regional
        locale = Self.shared.value(for: found.joined(separator: "-"), compute: LocaleFormats.init)
        timeTag = regional.joined(separator: "-")
    }

    package func number(_ decimal: String) -> String? { locale.numbers.write(decimal) }

    /// One of `zero`, `one`, `two`, `few`, `many` and `other`.
    package func pluralCategory(of decimal: String) -> String? { locale.plurals.write(decimal) }

    package func money(_ decimal: String, in currency: String) -> String? {
        locale.others.value(for: currency) { Format(unicode_number_format(locale.tag, $0)) }.write(decimal)
    }

    package func time(_ time: LocalTime) -> String? {
        Self.times.value(for: timeTag) { Format(unicode_time_format($0, false)) }.write(String(time.seconds))
    }

    package func date(_ time: LocalTime) -> String? {
        locale.others.value(for: "date") { _ in Format(unicode_time_format(locale.tag, true)) }
            .write(String(time.seconds))
    }
}

/// The formats of a locale that ICU has.
private final class LocaleFormats: Sendable {
    let tag: String
    let numbers: Format
    let plurals: Format
    /// The formats of money and dates. They are larger, so each is made when it is first needed.
    let others: Memo<Format> = Memo(limit: 32)

    init(tag: String) {
        self.tag = tag
        numbers = Format(unicode_number_format(tag, ""))
        plurals = Format(unicode_plural_format(tag))
    }
}

private final class Format: @unchecked Sendable {
    private let handle: OpaquePointer?

    init(_ handle: OpaquePointer?) { self.handle = handle }
    deinit { unicode_format_close(handle) }

    func write(_ value: String) -> String? {
        withUnsafeTemporaryAllocation(byteCount: 1024, alignment: 1) { buffer in
            let length: Int = unicode_format_value(handle, value, buffer.baseAddress, buffer.count)
            return length < 0 ? nil : String(utf8: buffer.prefix(length))
        }
    }
}
