import Basics
import EventLoop
import JSON
import Synchronization
import Testing

struct BasicsTests {
    @Test func aBreakerLetsOneProbeThroughAfterEachRest() {
        var breaker = CircuitBreaker<String>()
        for failures in 1...3 {
            breaker.trip("down") { .seconds($0) }
            #expect([failures - 1, failures].map { breaker.allowance(now: .seconds($0)) } == [0, 1])
            breaker.beginProbe()
            #expect(breaker.allowance(now: .hours(1)) == 0)
        }
        breaker.rest(until: .seconds(9))
        #expect(breaker.allowance(now: .seconds(9)) == 1 && breaker.failures == 3)
        breaker.reset()
        #expect(breaker.isClosed && breaker.allowance(now: .zero) == .max)
    }

    @Test(arguments: [
        ("2027-01-05T09:00:00Z", 1_799_139_600_000), ("2027-01-05t10:00:00.25+01:00", 1_799_139_600_250),
        ("2027-01-05 04:00:00.123456-0500", 1_799_139_600_123), ("2028-02-29T00:00:00Z", 1_835_395_200_000),
        ("2027-01-05T10:00:00 01:00", 1_799_139_600_000),
    ])
    func timesAreRead(text: String, milliseconds: Int) {
        #expect(Timestamp(rfc3339: text)?.milliseconds == milliseconds)
    }

    @Test(arguments: [
        "", "2027-01-05", "2027-01-05T09:00:00", "2027-02-29T00:00:00Z", "2027-01-05T24:00:00Z",
        "2027-01-05T09:00:00.Z", "1799139600",
    ])
    func whatIsNoTimeIsRefused(text: String) { #expect(Timestamp(rfc3339: text) == nil) }

    @Test func timesSurviveTheirText() {
        var random = SeededRandom(seed: 1)
        for _ in 0..<2000 {
            let time = Timestamp(milliseconds: random.below(253_402_300_800_000))
            #expect(Timestamp(rfc3339: time.description) == time)
        }
        #expect(Timestamp(milliseconds: 784_111_777_000).httpDate == "Sun, 06 Nov 1994 08:49:37 GMT")
    }

    @Test func durationsNeedAUnitAndNeverOverflow() {
        #expect(
            ["250ms", "10s", "15 m", "12h", "30d"].map { TimeSpan($0)?.milliseconds } == [
                250, 10_000, 900_000, 43_200_000, 2_592_000_000,
            ])
        #expect(["10", "1.5s", "-1s", "s", "1w"].allSatisfy { TimeSpan($0) == nil })
        #expect(TimeSpan("9223372036854775807d")?.milliseconds == .max)
        #expect((Timestamp(milliseconds: .max) + .days(1)).description.hasPrefix("9999-"))
    }

    /// RFC 4648, section 10.
    @Test(arguments: [("", ""), ("f", "Zg=="), ("fo", "Zm8="), ("foo", "Zm9v"), ("foobar", "Zm9vYmFy")])
    func base64(plain: String, encoded: String) {
        #expect(Base64.encode(Array(plain.utf8)) == encoded)
        #expect(Base64.decode(encoded) == Array(plain.utf8))
    }

    @Test func base64TakesBothAlphabetsAndNothingElse() {
        #expect(Base64.encodeURL([0xFB, 0xFF]) == "-_8")
        #expect(Base64.decode("-_8") == [0xFB, 0xFF] && Base64.decode("+/8=") == [0xFB, 0xFF])
        #expect(["Z", "Zh==", "Zm 9v", "Zg==="].allSatisfy { Base64.decode($0) == nil })
    }

    @Test func backoffDoublesWithinItsBounds() {
        let backoff = Backoff(initial: .seconds(1), maximum: .minutes(15))
        #expect((1...4).map { backoff.delay(afterFailures: $0, jitter: 0).wholeSeconds } == [1, 2, 4, 8])
        #expect(backoff.delay(afterFailures: 1, jitter: 0.999).milliseconds == 1499)
        #expect(backoff.delay(afterFailures: .max, jitter: 0) == .minutes(10))
        #expect(backoff.delay(afterFailures: .max, jitter: 0.999_999) <= .minutes(15))
    }

    @Test func suggestionsNameTheNearestOrAll() {
        #expect(suggestion(for: "titel", among: ["ttl", "title"]) == #"Did you mean "title"?"#)
        #expect(suggestion(for: "threadId", among: ["thread_id", "title"]) == #"Did you mean "thread_id"?"#)
        #expect(suggestion(for: "log.level", among: ["log"]) == #"Put "level" inside "log"."#)
        #expect(suggestion(for: "colour", among: ["a", "b", "c"]) == "Use a, b or c.")
    }

    @Test(arguments: Logger.Format.allCases)
    func noValueForgesALogLine(format: Logger.Format) throws {
        let lines = Mutex<[String]>([])
        let logger = Logger(level: .info, format: format) { line in lines.withLock { $0.append(line) } }
        let hostile = "a\n\"b\" \u{1B}[31m \u{202E}😀"
        logger.debug("hidden")
        logger.warning("shown", ["user": hostile])
        let written = lines.withLock { $0 }
        #expect(written.count == 1 && written[0].utf8.allSatisfy { $0 >= 0x20 && $0 < 0x7F })
        if format == .json { #expect(try json(written[0])["user"]?.string == hostile) }
    }

    @Loop @Test func timersFireInOrderUnlessCancelled() {
        let clock = ManualClock()
        var (random, fired, expected): (SeededRandom, [Int], [Int]) = (SeededRandom(seed: 2), [], [])
        for _ in 0..<500 {
            let delay = 1 + random.below(1000)
            let timer = clock.after(.milliseconds(delay)) { fired.append(delay) }
            if random.chance(50) { timer.cancel() } else { expected.append(delay) }
        }
        clock.advance(by: .seconds(1))
        #expect(fired == expected.sorted())
    }
}
