import Basics

/// Keeps text as text in a CSV file. A leading apostrophe guards whatever a spreadsheet would run as a formula, and
/// whatever the import would otherwise trim, refuse or take for no value.
package enum Cell {
    package static func written(_ text: String) -> String {
        let guarded = needsGuard(text[...]) ? "'" + text : text
        guard guarded.utf8.contains(where: ",;\"\r\n\t".utf8.contains) else { return guarded }
        return "\"" + String(utf8: guarded.utf8.flatMap { $0 == .ascii("\"") ? [$0, $0] : [$0] }) + "\""
    }

    /// What a cell says, and whether it was guarded. Nil for no value.
    static func read(_ cell: String) -> (text: String, isGuarded: Bool)? {
        if cell.utf8.first == .ascii("'"), case let rest = Substring(cell.unicodeScalars.dropFirst()), needsGuard(rest)
        {
            return (String(rest), true)
        }
        let text = hasPadding(cell[...]) ? cell.trimmed : cell
        return text.isEmpty || nulls.contains(text) ? nil : (text, false)
    }

    /// `1.23E+15` or `42.0`: what a spreadsheet or a script makes of a long or whole number.
    static func looksConverted(_ text: Substring) -> Bool {
        text.utf8.first?.isDigit == true && text.utf8.allSatisfy { $0.isDigit || ".,Ee+".utf8.contains($0) }
            && (text.hasSuffix(".0") || text.lowercased().contains("e+"))
    }

    /// As PostgreSQL and MySQL export no value.
    private static let nulls: Set<String> = ["\\N", "NULL"]

    private static func needsGuard(_ text: Substring) -> Bool {
        text.utf8.first.map("=+-@'".utf8.contains) == true || hasPadding(text) || nulls.contains(String(text))
            || looksConverted(text)
    }

    private static func hasPadding(_ text: Substring) -> Bool {
        [text.unicodeScalars.first, text.unicodeScalars.last].contains { $0?.properties.isWhitespace == true }
    }
}
