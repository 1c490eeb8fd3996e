import Basics
import Foundation

/// A child process, by default the `martlet` that was built beside the tests. Foundation's `Process` reads past a
/// buffer when over a thousand descriptors are open, as they are while the tests run.
final class Program: @unchecked Sendable {
    static let martlet = URL(filePath: CommandLine.arguments[0]).deletingLastPathComponent().appending(path: "martlet")
        .path

    private(set) var id: pid_t = 0
    private let pipe: FileHandle
    private(set) var output = ""

    /// Standard output and error go into one pipe.
    init(_ path: String = martlet, _ arguments: [String], variables: [String: String] = [:]) throws {
        var ends: [Int32] = [0, 0]
        try systemCall { socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends) }
        pipe = FileHandle(fileDescriptor: ends[0], closeOnDealloc: true)
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0)
        for stream: Int32 in [1, 2] { posix_spawn_file_actions_adddup2(&actions, ends[1], stream) }

        for case let other? in try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").map({ Int32($0) })
        where other > 2 {
            posix_spawn_file_actions_addclose(&actions, other)
        }
        var (attributes, noSignals) = (posix_spawnattr_t(), sigset_t())
        posix_spawnattr_init(&attributes)
        posix_spawnattr_setsigmask(&attributes, &noSignals)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))

        let inherited = ProcessInfo.processInfo.environment.filter { ["PATH", "ASAN_OPTIONS"].contains($0.key) }
        let settings = inherited.merging(variables) { $1 }.map { strdup("\($0)=\($1)") }
        let words = ([path] + arguments).map { strdup($0) }
        defer {
            for text in words + settings { free(text) }
            posix_spawn_file_actions_destroy(&actions)
            close(ends[1])
        }
        let code = posix_spawn(&id, path, &actions, &attributes, words + [nil], settings + [nil])
        guard code == 0 else { throw SystemError(code: code) }
    }

    deinit { send(SIGKILL) }

    static func run(_ arguments: String..., variables: [String: String] = [:]) async throws -> (
        status: Int32, output: String
    ) {
        await (try Program(martlet, arguments, variables: variables)).finish()
    }

    func send(_ signal: Int32) { if id > 0 { kill(id, signal) } }

    /// Reads until the output has `text`, or ends. A program that is silent for two minutes is killed.
    @discardableResult
    func read(until text: String) async -> String {
        await withCheckedContinuation { continuation in
            Thread.detachNewThread { [self] in
                while !output.contains(text) {
                    var watch = pollfd(fd: pipe.fileDescriptor, events: Int16(POLLIN), revents: 0)
                    if poll(&watch, 1, 120_000) == 0 { send(SIGKILL) }
                    guard case let data = pipe.availableData, !data.isEmpty else { break }
                    output += String(decoding: data, as: UTF8.self)
                }
                continuation.resume(returning: output)
            }
        }
    }

    /// The status is the exit status, or else the signal that ended it.
    func finish(signal: Int32? = nil) async -> (status: Int32, output: String) {
        if let signal { send(signal) }
        await read(until: "\0")
        var status: Int32 = 0
        waitpid(exchange(&id, with: 0), &status, 0)  // Its output has closed, so it is ending.
        return (status & 0x7F == 0 ? status >> 8 : status & 0x7F, output)
    }
}
