import Basics
import Foundation
import JSON
import Model
import Testing

func time(_ text: String) -> Timestamp { Timestamp(rfc3339: text) ?? .distantPast }

struct TimeTests {
    /// Foundation's zones come from ICU, which shares neither code nor files with ours.
    @Test(arguments: [
        "America/Toronto", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Santiago",
        "Pacific/Chatham",
    ])
    func offsetsAgreeWithICUAlsoAfterTheTableEnds(name: String) throws {
        let (ours, theirs) = (try #require(Basics.TimeZone.named(name)), try #require(NSTimeZone(name: name)))
        var random = SeededRandom(seed: 1)
        for _ in 0..<2000 {
            let seconds = 1_700_000_000 + random.below(40 * 365 * 86_400)
            let offset = ours.localTime(at: Timestamp(milliseconds: seconds * 1000)).seconds - seconds
            try #require(
                offset == theirs.secondsFromGMT(for: Date(timeIntervalSince1970: Double(seconds))), "\(seconds)")
        }
    }

    @Test func daysAndDatesAreInverse() {
        #expect(Day(year: 2000, month: 2, day: 29).number == 11_016 && Day(number: 0).weekday == 4)
        #expect(
            stride(from: -719_000, to: 2_900_000, by: 97).allSatisfy { number in
                let date = Day(number: number).date
                return Day(year: date.year, month: date.month, day: date.day).number == number
                    && (1...31).contains(date.day) && date.month <= 12
            })
    }

    @Test(arguments: [
        ("2027-03-14T02:30", "America/Toronto", "2027-03-14T07:30:00Z"),
        ("2027-11-07T01:30", "America/Toronto", "2027-11-07T05:30:00Z"),
        ("2047-03-31T02:30", "Europe/Paris", "2047-03-31T01:30:00Z"),
        ("2027-01-05T09:00:30", "GMT+0530", "2027-01-05T03:30:30Z"),
    ])
    func aSkippedTimeMovesForwardAndARepeatedOneIsTheFirst(local: String, zone: String, expected: String) throws {
        #expect(try #require(Basics.TimeZone.named(zone)).moment(of: #require(LocalTime(local))) == time(expected))
    }

    @Test(arguments: ["", "Mars/Olympus", "../../etc/passwd", "/etc/localtime", "Europe", "GMT+9900", "zone.tab"])
    func whatIsNoZoneIsNotOpened(name: String) { #expect(Basics.TimeZone.named(name) == nil) }

    @Test(arguments: [
        ("0 9 * * MON-FRI", "2027-01-08T14:00:00Z", ["2027-01-11T14:00:00Z", "2027-01-12T14:00:00Z"]),
        ("*/20 0 * * *", "2027-01-05T05:20:00Z", ["2027-01-05T05:40:00Z", "2027-01-06T05:00:00Z"]),
        ("0 0 13 * 5", "2027-01-09T00:00:00Z", ["2027-01-13T05:00:00Z", "2027-01-15T05:00:00Z"]),
        ("0 0 29 feb *", "2027-01-01T00:00:00Z", ["2028-02-29T05:00:00Z", "2032-02-29T05:00:00Z"]),
        ("0 12 * * 7", "2027-01-01T00:00:00Z", ["2027-01-03T17:00:00Z"]),
        ("@monthly", "2027-01-01T05:00:00Z", ["2027-02-01T05:00:00Z"]),
        ("30 2 * * *", "2027-03-14T07:10:00Z", ["2027-03-14T07:30:00Z", "2027-03-15T06:30:00Z"]),
        ("30 1 * * *", "2027-11-07T00:00:00Z", ["2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"]),
    ])
    func cronInToronto(line: String, after: String, expected: [String]) throws {
        let (cron, zone) = (try Cron(line), try #require(Basics.TimeZone.named("America/Toronto")))
        let firings = sequence(first: time(after)) { cron.next(after: $0, in: zone) }.dropFirst().prefix(expected.count)
        #expect(Array(firings) == expected.map(time))
    }

    @Test(arguments: [
        (#""cron":"0 0 9 * * *""#, "/cron", "6 fields"), (#""cron":"60 * * * *""#, "/cron", "minute"),
        (#""cron":"0 0 30 2 *""#, "/cron", "never"),
        (#""cron":"*/0 * * * *""#, "/cron", "minute"), (#""cron":"0 5-1 * * *""#, "/cron", "hour"),
        (#""cron":"0 0 * * -""#, "/cron", "weekday"),
        (#""cron":"@daily","every":5"#, "/every", "cron"), (#""every":0"#, "/every", "from 1"),
        (#""cron":"@daily","time_zone":"EST5""#, "/time_zone", "known zone"),
    ])
    func aBadScheduleNamesItsFault(fields: String, pointer: String, cause: String) {
        let found = problem {
            try Recurrence(reading: json(#"{\#(fields),"notification":{"to":{"all":true},"body":"Hi"}}"#))
        }
        #expect(found?.pointer == pointer && found?.detail.contains(cause) == true, "\(String(describing: found))")
    }
}
