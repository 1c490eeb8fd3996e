import Basics
import JSON

/// A language with its script and region, however a phone, a browser or a C library spells it: `fr-CA`, `fr_ca.UTF-8`,
/// `zh_TW_#Hant`, `sr_RS@latin`, `b+sr+Latn` or `iw`.
package struct LanguageTag: Equatable, Sendable {
    private static let known: Memo<LanguageTag?> = Memo(limit: 4096)
    private static let scriptNames: [String: String] = [
        "latin": "latn", "cyrillic": "cyrl", "chs": "hans", "cht": "hant",
    ]
    /// Norwegian is written in two ways, and whoever reads one reads the other.
    private static let norwegian: Set<String> = ["no", "nb", "nn"]

    /// The tag's parts as they were written, in lower case.
    private let words: [String]
    /// Whether it says more than a language, a script and a region.
    private let hasVariant: Bool
    private let stated: Locale
    /// The locale with its most likely script and region filled in.
    private let likely: Locale

    /// Nil for text that is no tag, such as `English`.
    package static func named(_ text: String) -> LanguageTag? {
        text.utf8.count <= Name.byteLimit ? known.value(for: text, compute: LanguageTag.init(parsing:)) : nil
    }

    package init(reading json: JSON) throws {
        guard let tag = Self.named(try json.readString()) else {
            throw InputProblem("must be a language tag, such as fr or fr-CA.")
        }
        self = tag
    }

    private init?(parsing text: String) {
        // In a list, as in Accept-Language, only the first tag counts.
        let first: String = text.prefix { $0 != "," && $0 != ";" }.trimmed.lowercased()
        let bare: Substring = first.prefix { $0 != "@" && $0 != "." }.trimmingPrefix("b+")
        let modifier: String? = first.split(once: "@").flatMap { Self.scriptNames[$0.after] }
        words = bare.split(whereSeparator: "-_#+".contains).map(String.init) + (modifier.map { [$0] } ?? [])
        guard let language = words.first, (2...3).contains(language.utf8.count), language.utf8.allSatisfy(\.isLetter)
        else { return nil }

        // One letter starts an extension, such as the u of Android's units.
        let subtags: [String] = words.dropFirst().prefix { $0.utf8.count > 1 }.map { Self.scriptNames[$0] ?? $0 }
        let script: String? = subtags.first { $0.utf8.count == 4 && $0.utf8.allSatisfy(\.isLetter) }
        let region: String? = subtags.lazy.compactMap(Self.region).first
        let parts: [String] = [language, script, region].compactMap(\.self)
        let tag: String = parts.joined(separator: "-")
        guard let stated = Locale(tag: tag, fillsIn: false), let likely = Locale(tag: tag, fillsIn: true) else {
            return nil
        }
        hasVariant = words.count > parts.count
        self.stated = stated
        self.likely = likely
    }

    /// The region that a subtag names, if any. Android's resources put an `r` before the region.
    private static func region(in word: String) -> String? {
        if word.utf8.count == 3, word.utf8.allSatisfy(\.isDigit) { return word }
        let letters: String = word.utf8.count == 3 && word.hasPrefix("r") ? String(word.dropFirst()) : word
        return letters.utf8.count == 2 && letters.utf8.allSatisfy(\.isLetter) ? letters : nil
    }

    func isSpelled(like other: LanguageTag) -> Bool { words == other.words }

    /// Whether it has that language and script, whatever its region.
    func isWritten(like other: LanguageTag) -> Bool {
        language == other.language && likely.script == other.likely.script
    }

    /// The tag's formats. The script is included, since ICU would otherwise assume the language's usual script.
    var formats: Formats { Formats(language: language, script: likely.script, region: stated.region) }

    /// The index of the tag that best suits a reader of this one. It is never a tag of another language.
    func closest(among tags: [LanguageTag]) -> Int? {
        if let exact = tags.firstIndex(where: isSpelled) { return exact }
        // ICU takes the first of equally close tags, so put the least specific first.
        let places: [Int] = tags.indices.filter { tags[$0].family == family }
            .sorted { (tags[$0].specificity, $0) < (tags[$1].specificity, $1) }
        let candidates: [Int] = places.preferring { tags[$0].language == language }.preferring { !tags[$0].hasVariant }
        guard !candidates.isEmpty else { return nil }
        if let same = candidates.first(where: { tags[$0].stated == stated }) { return same }
        return Locale.closest(to: canonical, among: candidates.map { tags[$0].canonical }).map { candidates[$0] }
            ?? candidates.first { tags[$0].stated.script.isEmpty && tags[$0].stated.region.isEmpty }
    }

    /// Whether this tag, in a `where`, matches a device's locale: `fr` includes `fr-CA`.
    func includes(_ device: LanguageTag) -> Bool {
        guard !hasVariant else { return device.words.starts(with: words) }
        guard stated.language == "no" ? device.family == family : device.language == language,
            stated.script.isEmpty || stated.script == device.likely.script
        else { return false }
        guard !stated.region.isEmpty, stated.region != device.likely.region else { return true }
        // A number is a group of countries, such as 419 for Latin America.
        return stated.region.utf8.count == 3 && Locale.closest(to: device.canonical, among: [family, canonical]) == 1
    }

    private var language: String { stated.language == "no" ? "nb" : stated.language }
    private var family: String { Self.norwegian.contains(stated.language) ? "nb" : stated.language }
    private var canonical: String {
        [family.isEmpty ? "und" : family, stated.script, stated.region].filter { !$0.isEmpty }.joined(separator: "-")
    }

    private var specificity: Int {
        (stated.region.isEmpty ? 0 : 2) + (stated.script.isEmpty ? 0 : 1)
    }
}

extension [Int] {
    /// The elements that fit, or all of them if none does.
    fileprivate func preferring(_ fits: (Int) -> Bool) -> [Int] { contains(where: fits) ? filter(fits) : self }
}
