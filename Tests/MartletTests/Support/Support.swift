import Basics
import EventLoop
import Foundation
import JSON
import Synchronization

/// The checkout.
let projectRoot = URL(filePath: #filePath).appending(path: "../../../..").standardized.path

/// How long a test waits for what must come, so that a failing one still ends. All tests share one loop, and under AddressSanitizer
/// a turn of it can take seconds.
let hangLimit = TimeSpan.minutes(10)

let quietLogger = Logger(level: .error, format: .text) { _ in }

func token(_ number: Int) -> String {
    let digits = String(number, radix: 16)
    return String(repeating: "feedc0de", count: 6) + String(repeating: "0", count: 16 - digits.count) + digits
}

/// The field, with a secret made of one letter.
func installation(_ letter: Character) -> String { #""installation":"\#(String(repeating: letter, count: 32))""# }

func androidToken(_ number: Int) -> String { "dQx1Ab2Cd3E:APA91b" + token(number) }

func json(_ text: String) throws -> JSON { try JSON(parsing: Array(text.utf8)) }

func list(_ texts: some Sequence<String>) -> String { JSON.array(texts.map(JSON.string)).text }

/// The `InputProblem` that `read` throws.
func problem<Value>(_ read: () throws -> Value) -> InputProblem? {
    do { _ = try read() } catch { return error as? InputProblem }
    return nil
}

extension JSON {
    /// Follows a path such as `items/0/status`.
    subscript(path path: String) -> JSON? {
        path.split(separator: "/").reduce(self) { value, step in
            Int(step).flatMap { value?.elements?.dropFirst($0).first } ?? value?[String(step)]
        }
    }

    /// One field of each element, as text.
    func column(_ path: String) -> [String] {
        (elements ?? []).map { $0[path: path].map { $0.string ?? $0.text } ?? "" }
    }
}

/// SplitMix64.
struct SeededRandom: RandomNumberGenerator {
    private var state: UInt64

    init(seed: Int) { state = UInt64(seed) }

    mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        let once = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        let twice = (once ^ once >> 27) &* 0x94D0_49BB_1331_11EB
        return twice ^ twice >> 31
    }

    mutating func below(_ bound: Int) -> Int { Int.random(in: 0..<bound, using: &self) }
    mutating func chance(_ percent: Int) -> Bool { below(100) < percent }
    mutating func pick<Item>(_ items: [Item]) -> Item { items[below(items.count)] }
}

final class TemporaryFolder: Sendable {
    let path: String

    /// In memory where possible, since thousands of commits would otherwise wait for a disk.
    init() throws {
        path = (Files.exists("/dev/shm") ? "/dev/shm" : NSTemporaryDirectory()) + "/martlet-test-" + UUID().uuidString
        try Files.makeFolder(path)
    }

    deinit { try? FileManager.default.removeItem(atPath: path) }

    @discardableResult
    func write(_ name: String, _ text: String) throws -> String { try write(name, Array(text.utf8)) }

    @discardableResult
    func write(_ name: String, _ bytes: [UInt8]) throws -> String {
        try Data(bytes).write(to: URL(filePath: path + "/" + name))
        return path + "/" + name
    }
}

extension [UInt8] {
    func holds(_ text: String) -> Bool { Data(self).range(of: Data(text.utf8)) != nil }
}

/// A process log that a test can read.
final class CapturedLog: Sendable {
    let lines = Mutex<[String]>([])

    var logger: Logger { Logger(level: .debug, format: .text) { line in self.lines.withLock { $0.append(line) } } }
    var text: String { lines.withLock { $0.joined(separator: "\n") } }
}
