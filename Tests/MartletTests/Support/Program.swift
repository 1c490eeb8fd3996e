import Foundation

/// A child process, by default the `martlet` that was built beside the tests.
final class Program: @unchecked Sendable {
    static let martlet = URL(filePath: CommandLine.arguments[0]).deletingLastPathComponent().appending(path: "martlet")
        .path

    let process = Foundation.Process()
    private let pipe = Pipe()
    private(set) var output = ""

    /// Standard output and error go into one pipe.
    init(_ path: String = martlet, _ arguments: [String], variables: [String: String] = [:]) throws {
        process.executableURL = URL(filePath: path)
        process.arguments = arguments
        process.environment = ProcessInfo.processInfo.environment.filter { ["PATH", "ASAN_OPTIONS"].contains($0.key) }
            .merging(variables) { $1 }
        (process.standardInput, process.standardOutput, process.standardError) = (FileHandle.nullDevice, pipe, pipe)
        try process.run()
    }

    deinit { if process.isRunning { kill(process.processIdentifier, SIGKILL) } }

    static func run(_ arguments: String..., variables: [String: String] = [:]) async throws -> (
        status: Int32, output: String
    ) {
        await (try Program(martlet, arguments, variables: variables)).finish()
    }

    /// Reads until the output has `text`, or ends.
    @discardableResult
    func read(until text: String) async -> String {
        await withCheckedContinuation { continuation in
            Thread.detachNewThread { [self] in
                while !output.contains(text), case let data = pipe.fileHandleForReading.availableData, !data.isEmpty {
                    output += String(decoding: data, as: UTF8.self)
                }
                continuation.resume(returning: output)
            }
        }
    }

    func finish(signal: Int32? = nil) async -> (status: Int32, output: String) {
        if let signal { kill(process.processIdentifier, signal) }
        await read(until: "\0")
        return await withCheckedContinuation { continuation in
            Thread.detachNewThread { [self] in
                process.waitUntilExit()
                continuation.resume(returning: (process.terminationStatus, output))
            }
        }
    }
}
