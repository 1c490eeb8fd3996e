import Basics
import HTTP
import JSON
import Model

/// The readers that we wrote ourselves, each with what must hold for any input. `make fuzz` runs them under
/// libFuzzer, and the tests run them on seeded mutations of `Tests/FuzzCorpus`.
package enum FuzzTarget: String, CaseIterable, Sendable {
    case json, http1, token

    /// Returns the rule that `input` breaks, if any.
    package func violation(_ input: [UInt8]) -> String? {
        switch self {
        case .json: Self.checkJSON(input)
        case .http1: Self.checkHTTP1(input)
        case .token: Self.checkToken(input)
        }
    }

    private static func checkJSON(_ input: [UInt8]) -> String? {
        let text = normalizedUTF8(input)
        if let violation = checkBoundedReading(of: text) { return violation }
        guard let value = try? JSON(parsing: text) else { return nil }
        guard String(validating: text, as: UTF8.self) != nil else { return "took bytes that are not UTF-8" }
        guard (try? JSON(parsing: value.bytes))?.bytes == value.bytes else { return "what it wrote reads differently" }
        _ = try? DevicePatch(reading: value)
        guard let submission = try? Submission(reading: value) else { return nil }
        let isReadable =
            (try? Message(reading: JSON(parsing: submission.messageJSON))) != nil
            && (try? Audience(reading: JSON(parsing: submission.audienceJSON))) != nil
        return isReadable ? nil : "an accepted request does not read back from the store"
    }

    /// However little of it becomes a tree, a document must read, write and fail as the whole tree does.
    private static func checkBoundedReading(of text: [UInt8]) -> String? {
        let whole: Result<JSON, JSONSyntaxError> = Result { () throws(JSONSyntaxError) in try JSON(parsing: text) }
        for limit in [0, 1 + text.count % 13] {
            let document: Result<JSONDocument, JSONSyntaxError> = Result { () throws(JSONSyntaxError) in
                try JSONDocument(parsing: text, treeLimit: limit)
            }
            guard document.map(\.root) == whole else { return "a bounded tree differs from the whole one" }
            guard case .success(let tree) = whole, case .success(let bounded) = document else { continue }
            guard bounded.root.bytes == tree.bytes else { return "a bounded tree is written differently" }
            guard bounded.sizeInMemory <= JSONDocument.largestSizeInMemory(bytes: text.count) else {
                return "takes more memory than any text of its length should"
            }
            guard storedForm(of: bounded.root) == storedForm(of: tree) else {
                return "a bounded tree makes another request"
            }
        }
        return nil
    }

    /// Or else why it is refused.
    private static func storedForm(of json: JSON) -> [UInt8] {
        do {
            let submission: Submission = try Submission(reading: json)
            return submission.audienceJSON + submission.messageJSON
        } catch {
            return Array(String(describing: error).utf8)
        }
    }

    private static func checkHTTP1(_ input: [UInt8]) -> String? {
        let whole = transcript(of: input, pieceLength: max(1, input.count))
        return whole == transcript(of: input, pieceLength: 1 + input.count % 7)
            ? nil : "depends on how the bytes were cut"
    }

    private static func transcript(of input: [UInt8], pieceLength: Int) -> [UInt8] {
        var (parser, transcript): (RequestParser, [UInt8]) = (RequestParser(headerLimit: 512), [])
        do {
            for start in stride(from: 0, to: input.count, by: pieceLength) {
                parser.feed(input[start...].prefix(pieceLength))
                while let event = try parser.next() {
                    switch event {
                    case .head(let head):
                        transcript +=
                            "<\(head.method) \(Target(head.target)?.segments ?? []) \(head.headers.count)>".utf8
                    case .body(let bytes): transcript += bytes
                    case .end: transcript += "<end>".utf8
                    }
                }
            }
        } catch {
            transcript += "<\(error.status)>".utf8
        }
        return transcript
    }

    private static func checkToken(_ input: [UInt8]) -> String? {
        for provider in ProviderKind.allCases {
            // A space in front is dropped, but it takes the text past the quick test for a token in its stored form.
            let quick: DeviceToken? = try? DeviceToken(String(utf8: input), for: provider)
            guard input.count > 1000 || quick == (try? DeviceToken(" " + String(utf8: input), for: provider)) else {
                return "the quick reading and the full one differ"
            }
            guard let token = quick else { continue }
            guard (try? DeviceToken(token.text, for: provider)) == token else {
                return "the stored form reads differently"
            }
            guard token.text.utf8.allSatisfy({ $0.isAlphanumeric || "-_:.".utf8.contains($0) }) else {
                return "unfit for a path"
            }
            guard provider != .apns || Hex.decode(token.text).map(Hex.encode) == token.text else {
                return "not lower-case hex"
            }
        }
        return nil
    }
}

private let chosen: FuzzTarget? = Terminal.variable("FUZZ_TARGET").flatMap(FuzzTarget.init)

@_cdecl("LLVMFuzzerTestOneInput")
public func fuzzOneInput(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
    guard let chosen else { fatalError("set FUZZ_TARGET to json, http1 or token") }
    if let violation = chosen.violation(Array(UnsafeBufferPointer(start: start, count: count))) {
        fatalError(violation)
    }
    return 0
}
