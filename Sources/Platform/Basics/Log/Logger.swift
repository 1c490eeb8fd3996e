/// The process log. Give it no key, whole token or message text.
package struct Logger: Sendable {
    package enum Level: String, CaseIterable, Sendable { case debug, info, warning, error }
    package enum Format: String, CaseIterable, Sendable { case text, json }
    package typealias Fields = KeyValuePairs<String, String>

    private let shown: [Level]
    private let format: Format
    private let sink: @Sendable (String) -> Void

    package init(level: Level, format: Format, writer: LogWriter = .standardError) {
        self.init(level: level, format: format) { writer.add($0, format: format) }
    }

    /// `sink` gets each line on the thread that logs it, so it must not block.
    package init(level: Level, format: Format, sink: @escaping @Sendable (String) -> Void) {
        shown = Array(Level.allCases.drop { $0 != level })
        self.format = format
        self.sink = sink
    }

    package func shows(_ level: Level) -> Bool { shown.contains(level) }

    package func debug(_ message: String, _ fields: @autoclosure () -> Fields = [:]) { log(.debug, message, fields) }
    package func info(_ message: String, _ fields: @autoclosure () -> Fields = [:]) { log(.info, message, fields) }
    package func error(_ message: String, _ fields: @autoclosure () -> Fields = [:]) { log(.error, message, fields) }

    package func warning(_ message: String, _ fields: @autoclosure () -> Fields = [:]) {
        log(.warning, message, fields)
    }

    private func log(_ level: Level, _ message: String, _ fields: () -> Fields) {
        if shown.contains(level) { sink(format.line(level, message, fields())) }
    }
}

extension Logger.Format {
    func line(_ level: Logger.Level, _ message: String, _ fields: Logger.Fields) -> String {
        let time = Timestamp.now().description
        switch self {
        case .text:
            let pairs = fields.map { " \($0)=\(Self.isPlain($1) ? $1 : Self.quote($1))" }
            return "\(time) \(level.rawValue.uppercased()) \(message)\(pairs.joined())"
        case .json:
            let all = [("time", time), ("level", level.rawValue), ("message", message)] + fields.map { ($0, $1) }
            return "{" + all.map { "\(Self.quote($0)):\(Self.quote($1))" }.joined(separator: ",") + "}"
        }
    }

    private static func isPlain(_ value: String) -> Bool {
        !value.isEmpty && value.utf8.allSatisfy { $0.isAlphanumeric || "._-:/[]".utf8.contains($0) }
    }

    /// A JSON string in plain ASCII, so that no value can forge a line or steer a terminal.
    private static func quote(_ value: String) -> String {
        let units = value.utf16.map { unit -> String in
            guard let byte = UInt8(exactly: unit), byte < 0x80, !byte.isControl else {
                return "\\u" + Hex.encode([UInt8(unit >> 8), UInt8(unit & 0xFF)])
            }
            return (byte == .ascii("\"") || byte == .ascii("\\") ? "\\" : "") + String(utf8: [byte])
        }
        return "\"\(units.joined())\""
    }
}
