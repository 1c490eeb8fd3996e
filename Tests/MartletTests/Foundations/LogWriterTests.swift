import Glibc
import Testing

@testable import Basics

struct LogWriterTests {
    private let written = Monitor<[String]>([])

    private var lines: [String] { written.update { $0 } }

    @Test func aFullBufferDropsEveryLineUntilItIsTaken() {
        var buffer = LogBuffer(capacity: 5)
        for line in ["ab", "cd", "long", "e"] { buffer.add(line) }
        #expect(buffer.take() == LogBuffer.Batch(lines: ["ab", "cd"], dropped: 2))
        buffer.add("fghij")
        #expect(buffer.take() == LogBuffer.Batch(lines: ["fghij"], dropped: 0))
    }

    @Test func aFlushWaitsForEveryLine() {
        let writer = LogWriter(capacity: 1 << 20) { [written] line in written.update { $0.append(line) } }
        for number in 0..<1000 { writer.add("\(number)", format: .text) }
        #expect(writer.flush(atMost: .minutes(1)))
        #expect(lines == (0..<1000).map(String.init))
    }

    @Test func aReaderThatStallsLosesLinesAndIsToldHowMany() throws {
        let writing = Gate()
        let reading = Gate()
        let writer = LogWriter(capacity: 3) { [written] line in
            writing.open()
            reading.wait()
            written.update { $0.append(line) }
        }
        writer.add("a", format: .json)
        writing.wait()
        for line in "bcdefgh" { writer.add(String(line), format: .json) }
        #expect(!writer.flush(atMost: .milliseconds(1)))
        reading.open()
        try #require(writer.flush(atMost: .minutes(1)))
        #expect(lines.dropLast() == ["a", "b", "c", "d"])
        #expect(try json(lines.last ?? "")["lines"]?.string == "4")
    }

    @Test func linesThatCannotBeWrittenAreCountedUntilOneCan() throws {
        let isFull = Monitor(true)
        let writer = LogWriter(capacity: 100) { [written] (line) throws(SystemError) in
            if isFull.update({ $0 }) { throw SystemError(code: ENOSPC) }
            written.update { $0.append(line) }
        }
        for line in ["a", "b"] { writer.add(line, format: .text) }
        try #require(writer.flush(atMost: .minutes(1)))
        isFull.update { $0 = false }
        writer.add("c", format: .text)
        try #require(writer.flush(atMost: .minutes(1)))
        #expect(lines.first?.hasSuffix(" lines=2") == true)
        #expect(lines.dropFirst() == ["c"])
    }
}
