import Basics
import Model

private let detailByteLimit: Int = 512

/// A provider's own words, made fit to be stored and shown: one line of at most 512 bytes, without the device's token,
/// which erasure could not find there. Nil when it said nothing.
package func providerDetail(_ text: String, hiding token: DeviceToken? = nil) -> String? {
    let withoutToken: String = token.map { text.replacing($0.text, with: "<token>") } ?? text
    let line: String = String(utf8: withoutToken.utf8.prefix(4 * detailByteLimit))
        .split(whereSeparator: \.isWhitespace).joined(separator: " ").harmless
    guard line.utf8.count > detailByteLimit else { return line.isEmpty ? nil : line }
    var room: Int = detailByteLimit - "…".utf8.count
    let start: Substring = line.prefix { character in
        room -= character.utf8.count
        return room >= 0
    }
    return start + "…"
}
