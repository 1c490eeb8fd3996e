import Basics
import CYAML

/// A YAML node. A scalar is only ever text: `0123456789` and `1234567E89` are key ids, not numbers.
struct YAML {
    enum Content {
        case null
        case scalar(String)
        case list([YAML])
        case mapping([(name: String, line: Int, value: YAML)])
    }

    struct SyntaxError: Error {
        let line: Int
        let problem: String
    }

    let content: Content
    let line: Int
}

extension YAML {
    init(parsing bytes: [UInt8]) throws(SyntaxError) {
        guard !normalizedUTF8(bytes).contains(0) else {
            throw SyntaxError(line: 1, problem: "it has zero bytes, as UTF-16 without its mark does. Save it as UTF-8")
        }
        // Bytes that are not UTF-8 become U+FFFD: harmless in a comment, and refused in a value.
        let lines = String(utf8: normalizedUTF8(bytes)).split(omittingEmptySubsequences: false) {
            $0 == "\n" || $0 == "\r\n" || $0 == "\r"
        }
        // Text copied from a web page is often indented with no-break spaces.
        let repaired = lines.map { $0.replacing("\u{A0}", with: " ") }.map {
            $0.allSatisfy(\.isWhitespace) ? "" : String($0)
        }
        var builder = TreeBuilder(events: try Self.events(in: repaired)[...])
        self = try builder.document()
    }

    fileprivate enum Event {
        case scalar(String, isPlain: Bool)
        case alias(String)
        case listStart, mappingStart, end
    }

    fileprivate typealias Located = (event: Event, line: Int, anchor: String?)

    private static func events(in lines: [String]) throws(SyntaxError) -> [Located] {
        let text = Array(lines.joined(separator: "\n").utf8) + [0x0A]
        // libyaml keeps pointers to both the parser and the text, so neither may move.
        let parser = UnsafeMutablePointer<yaml_parser_t>.allocate(capacity: 1)
        defer { parser.deallocate() }
        guard yaml_parser_initialize(parser) == 1 else { throw SyntaxError(line: 1, problem: "out of memory") }
        defer { yaml_parser_delete(parser) }
        return try text.withUnsafeBufferPointer { input throws(SyntaxError) in
            yaml_parser_set_input_string(parser, input.baseAddress, input.count)
            var (events, depth): ([Located], Int) = ([], 0)
            while true {
                var event = yaml_event_t()
                guard yaml_parser_parse(parser, &event) == 1 else {
                    throw error(of: parser.pointee, text: text, lines: lines)
                }
                defer { yaml_event_delete(&event) }
                if event.type == YAML_STREAM_END_EVENT { return events }
                guard let located = located(event) else { continue }
                switch located.event {
                case .listStart, .mappingStart: depth += 1
                case .end: depth -= 1
                case .scalar, .alias: break
                }
                guard depth <= 32 else { throw SyntaxError(line: located.line, problem: "it is nested too deep") }
                events.append(located)
            }
        }
    }

    private static func located(_ event: yaml_event_t) -> Located? {
        func text(_ pointer: UnsafeMutablePointer<yaml_char_t>?) -> String? { pointer.map { String(cString: $0) } }
        let line = event.start_mark.line + 1
        switch event.type {
        case YAML_SCALAR_EVENT:
            let scalar = event.data.scalar
            let value = String(utf8: UnsafeBufferPointer(start: scalar.value, count: scalar.length))
            return (.scalar(value, isPlain: scalar.style == YAML_PLAIN_SCALAR_STYLE), line, text(scalar.anchor))
        case YAML_ALIAS_EVENT: return (.alias(text(event.data.alias.anchor) ?? ""), line, nil)
        case YAML_SEQUENCE_START_EVENT: return (.listStart, line, text(event.data.sequence_start.anchor))
        case YAML_MAPPING_START_EVENT: return (.mappingStart, line, text(event.data.mapping_start.anchor))
        case YAML_SEQUENCE_END_EVENT, YAML_MAPPING_END_EVENT: return (.end, line, nil)
        default: return nil
        }
    }

    /// It never quotes the line, which may hold a secret.
    private static func error(of parser: yaml_parser_t, text: [UInt8], lines: [String]) -> SyntaxError {
        let index =
            parser.error == YAML_READER_ERROR
            ? text.prefix(parser.problem_offset).count { $0 == 0x0A } : parser.problem_mark.line
        let line = lines.indices.contains(index) ? lines[index] : ""
        var problem = parser.problem.map { String(cString: $0) } ?? "it cannot be read"
        if line.prefix(while: \.isWhitespace).contains("\t") {
            problem += ". Indent with spaces, not tabs"
        } else if line.hasPrefix("```") {
            problem += ". Remove the ``` lines that came with the copied text"
        } else if line.contains("${") || line.contains("*") {
            problem += ". Put quotes around a value that starts with *, and around ${...} inside [ ] or { }"
        } else if line.contains("\\") {
            problem += ". Use single quotes around a value that has a backslash"
        }
        return SyntaxError(line: min(index + 1, max(1, lines.count)), problem: problem)
    }
}

private struct TreeBuilder {
    var events: ArraySlice<YAML.Located>
    var anchors: [String: YAML] = [:]

    mutating func document() throws(YAML.SyntaxError) -> YAML {
        let root = try node() ?? YAML(content: .null, line: 1)
        while let extra = try node() {
            guard case .null = extra.content else {
                throw YAML.SyntaxError(line: extra.line, problem: "a second document starts here. Remove the ---")
            }
        }
        return root
    }

    /// Nil at the end of a list, a mapping or the text.
    private mutating func node() throws(YAML.SyntaxError) -> YAML? {
        guard let (event, line, anchor) = events.popFirst() else { return nil }
        let content: YAML.Content
        switch event {
        case .end: return nil
        case .scalar(let text, let isPlain):
            content = isPlain && ["", "~", "null"].contains(text) ? .null : .scalar(text)
        case .alias(let name):
            guard let target = anchors[name] else {
                throw YAML.SyntaxError(
                    line: line, problem: "an alias has no anchor. Put quotes around a value that starts with *")
            }
            return target
        case .listStart:
            var items: [YAML] = []
            while let item = try node() { items.append(item) }
            content = .list(items)
        case .mappingStart: content = try mapping()
        }
        let node = YAML(content: content, line: line)
        if let anchor { anchors[anchor] = node }
        return node
    }

    private mutating func mapping() throws(YAML.SyntaxError) -> YAML.Content {
        var (own, merged): ([(name: String, line: Int, value: YAML)], [(name: String, line: Int, value: YAML)]) = (
            [], []
        )
        var names: Set<String> = []
        while let key = try node(), let value = try node() {
            guard case .scalar(let written) = key.content else {
                throw YAML.SyntaxError(line: key.line, problem: "a setting has no name")
            }
            let name = String(written.unicodeScalars.filter { $0 == " " || !$0.isInvisible }).trimmed
            if name == "<<", case .mapping(let entries) = value.content {
                merged += entries
            } else if names.insert(name).inserted {
                own.append((name, key.line, value))
            } else {
                throw YAML.SyntaxError(line: key.line, problem: "this setting is given twice. Remove one")
            }
        }
        return .mapping(own + merged.filter { names.insert($0.name).inserted })
    }
}
