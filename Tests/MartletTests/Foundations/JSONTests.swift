import Basics
import Foundation
import FuzzTargets
import JSON
import Testing

struct JSONTests {
    @Test(arguments: [0, 7, -1, 10, 1_234_567_890_123_456_789, Int.max, Int.min])
    func aWholeNumberIsWrittenWithAllItsDigits(number: Int) {
        #expect(JSONWriter.object { $0.field("n", number) } == Array(#"{"n":\#(number)}"#.utf8))
    }

    @Test func numbersKeepTheirDigitsAndKeysTheirOrder() throws {
        let text = #"{"z":1.50,"a":[12345678901234567890123,-0,1E+2],"m":{},"s":"/é\"\\\n\u0001"}"#
        #expect(try json(" \n" + text.replacing(",", with: " ,\t")).text == text)
    }

    /// Text is searched eight bytes at a time, so each character is tried in each place of such a group.
    @Test func everyCharacterIsWrittenAndReadAtEveryPlace() throws {
        for scalar in (0...0x17F).compactMap(Unicode.Scalar.init) {
            for place in 0...17 {
                let text = String(repeating: "a", count: place) + String(scalar) + String(repeating: "é", count: 5)
                let (written, mustEscape) = (
                    JSON.string(text).bytes, scalar.value < 0x20 || scalar == "\"" || scalar == "\\"
                )
                let bare = Array("\"\(text)\"".utf8)
                #expect(try JSONDecoder().decode(String.self, from: Data(written)) == text)
                #expect(try JSON(parsing: written) == .string(text))
                #expect((written != bare) == mustEscape && ((try? JSON(parsing: bare)) == nil) == mustEscape)
            }
        }
    }

    @Test func escapesBecomeUTF8() throws { #expect(try json(#""\u0436\ud83d\ude00\/""#) == .string("ж😀/")) }

    @Test(arguments: [
        ("", "text ends"), ("{\"a\":1,}", "comma too many"), ("{'a':1}", "single quote"), ("{“a”:1}", "curly quote"),
        ("[01]", "a comma or ]"), ("1.", "a digit"), ("+1", "a value"), ("NaN", "a value"),
        ("\"a\nb\"", "control character"),
        (#""\ud83d""#, "surrogate"), (#""\ude00""#, "surrogate"), (#""\x""#, "unknown escape"),
        (#""\u12"#, "hex digits"),
        ("{} {}", "nothing more"), ("[1]\0", "nothing more"), ("// hi\n{}", "comment"),
        (String(repeating: "[", count: 65), "deeper than 64"),
    ])
    func refusalNamesTheCause(text: String, cause: String) {
        #expect(#expect(throws: JSONSyntaxError.self) { try json(text) }?.problem.contains(cause) == true)
    }

    @Test(
        arguments: [[0xE9], [0xC0, 0x80], [0xED, 0xA0, 0x80], [0xF4, 0x90, 0x80, 0x80], [0xF0, 0x9F, 0x98]] as [[UInt8]]
    )
    func onlyUTF8IsText(bytes: [UInt8]) {
        #expect(throws: JSONSyntaxError.self) { try JSON(parsing: [0x22] + bytes + [0x22]) }
    }

    @Test func anErrorHasItsPlace() {
        let error = #expect(throws: JSONSyntaxError.self) { try json("{\n  \"é\": x}") }
        #expect(error?.line == 2 && error?.column == 8)
    }

    @Test(arguments: [String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian])
    func windowsEncodingsReadTheSame(encoding: String.Encoding) throws {
        let bytes = Array(try #require(("\u{FEFF}" + #"{"a":"é😀"}"#).data(using: encoding)))
        #expect(try JSON(parsing: normalizedUTF8(bytes)) == ["a": "é😀"])
    }

    @Test func whatIsWrittenReadsBackHereAndInFoundation() throws {
        var random = SeededRandom(seed: 3)
        func text() -> String {
            (0..<random.below(6)).map { _ in random.pick(["a", "\"", "\\", "\0", "\n", "é", "😀", "\u{7F}"]) }.joined()
        }
        func value(depth: Int) -> JSON {
            switch random.below(depth == 0 ? 3 : 5) {
            case 0: random.pick([.null, .bool(true), .bool(false)])
            case 1: .integer(random.below(.max) - .max / 2)
            case 2: .string(text())
            case 3: .array((0..<random.below(4)).map { _ in value(depth: depth - 1) })
            default: .object((0..<random.below(4)).map { .init("\($0)" + text(), value(depth: depth - 1)) })
            }
        }
        for _ in 0..<500 {
            let original = JSON.array([value(depth: 4)])
            #expect(try JSON(parsing: original.bytes) == original)
            #expect(try JSONSerialization.jsonObject(with: Data(original.bytes)) is [Any])
        }
    }

    @Test func aPointerEscapesItsSteps() {
        #expect(InputProblem("is wrong.", at: "a/b~").under("data").pointer == "/data/a~1b~0")
    }

    @Test func aPointerStopsShortOfAnEnormousName() {
        #expect(InputProblem("is wrong.", at: "data", String(repeating: "x", count: 5000), "a").pointer == "/data")
    }
}

struct FuzzCorpusTests {
    /// The corpus holds the seeds of `make fuzz`, and whatever it has found.
    @Test(arguments: FuzzTarget.allCases)
    func theCorpusAndItsMutationsBreakNoRule(target: FuzzTarget) throws {
        let folder = "\(projectRoot)/Tests/FuzzCorpus/\(target.rawValue)/"
        let corpus = try FileManager.default.contentsOfDirectory(atPath: folder).sorted().map {
            try Files.read(folder + $0)
        }
        var random = SeededRandom(seed: 4)
        for original in corpus {
            #expect(target.violation(original) == nil)
            for _ in 0..<300 {
                var input = original
                let start = random.below(input.count)
                let donor = random.pick(corpus)
                let graft =
                    random.chance(50)
                    ? [UInt8(random.below(256))] : Array(donor[random.below(donor.count)...].prefix(random.below(9)))
                input.replaceSubrange(start..<min(input.count, start + random.below(4)), with: graft)
                #expect(target.violation(input) == nil, "\(input)")
            }
        }
    }
}
