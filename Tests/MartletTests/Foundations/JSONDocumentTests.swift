import Basics
import JSON
import Testing

struct JSONDocumentTests {
    static let text = #"{"small":[1,2], "large": [ [0], {"a b" : "\u0436\/\n"}, 1.50, null ], "last":{"b":true}}"#

    func root(_ text: String = text, treeLimit: Int = 5) throws -> JSON {
        try JSONDocument(parsing: Array(text.utf8), treeLimit: treeLimit).root
    }

    func isUnparsed(_ value: JSON?) -> Bool { if case .unparsed = value { true } else { false } }

    @Test func onlyWhatPassesTheLimitIsLeftUnparsed() throws {
        #expect(try root().members?.map { isUnparsed($0.value) } == [false, true, false])
    }

    @Test func theLimitIsForAllValuesTogether() throws {
        #expect(try root(treeLimit: 4).members?.map { isUnparsed($0.value) } == [false, true, true])
    }

    @Test func unparsedTextIsWrittenAsItsTreeWouldBe() throws {
        #expect(try root().text == json(Self.text).text)
    }

    @Test func readersSeeThroughUnparsedText() throws {
        #expect(try root()[path: "large/1/a b"] == "ж/\n")
    }

    @Test func whatIsDenseInsideUnparsedTextStaysUnparsed() throws {
        let dense = "[" + String(repeating: "[0],", count: 900) + "0]"
        let entry = try root(#"{"entry":{"to":{"all":true},"data":\#(dense)}}"#)["entry"]
        #expect(entry?.members?.map { isUnparsed($0.value) } == [false, true])
    }

    @Test func anUnparsedListIsRefusedForItsLength() throws {
        #expect(
            problem { try root()["large"]?.readList(limit: 3, \.self) }?.complaint == "has 4 entries; the limit is 3.")
    }

    @Test func aMismatchNamesWhatIsUnparsed() throws {
        #expect(problem { try root()["large"]?.readObject() }?.complaint == "must be an object, not a list.")
    }

    @Test(arguments: ["[0,]", #"["\ud83d"]"#, "[\"\n\"]", "{\"a\" 1}", String(repeating: "[", count: 64)])
    func aSyntaxErrorInWhatIsNotBuiltIsFoundInItsPlace(fault: String) {
        let text = #"{"a":[1,2,3,4,5,6,7,8,"# + fault + "]}"
        let expected = #expect(throws: JSONSyntaxError.self) { try json(text) }
        #expect(#expect(throws: JSONSyntaxError.self) { try root(text) } == expected)
    }

    @Test func manySmallValuesCountForMoreThanTextOfTheSameLength() throws {
        let values = try JSONDocument(parsing: Array(("[" + String(repeating: "0,", count: 1000) + "0]").utf8))
        let text = try JSONDocument(parsing: JSON.string(String(repeating: "x", count: 2001)).bytes)
        #expect(values.sizeInMemory > 10 * text.sizeInMemory)
    }
}
