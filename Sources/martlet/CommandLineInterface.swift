import Basics
import Configuration
import EventLoop

let version: String = "1.2.0"

/// Ends the command with status 1.
struct Failure: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) { self.description = description }
}

/// Ends the command with status 2.
struct UsageError: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) { self.description = description }
}

@Loop
enum CommandLineInterface {
    static let commands: [Command] = [
        .serve, .dev, .simulate, .check, .key, .status, .send, .notifications, .cancel, .recall, .pause, .resume, .logs,
        .devices,
        .user, .template, .list, .import, .export, .reload, .backup, .restore, .copyDatabase, .completions,
    ]

    /// Returns the exit status.
    static func run(_ words: [String]) async -> Int32 {
        do {
            try await dispatch(words)
            return 0
        } catch {
            Terminal.complain("martlet: \(error)")
            return error is UsageError || error is ConfigurationError ? 2 : 1
        }
    }

    private static func dispatch(_ words: [String]) async throws {
        guard let first = words.first else { throw UsageError("name a command.\n\n" + overview) }
        if ["--version", "version"].contains(first) { return Terminal.say("martlet \(version)") }
        if ["--help", "-h", "help"].contains(first) {
            return Terminal.say(commands.first { $0.name == words.dropFirst().first }?.help ?? overview)
        }
        guard let command = commands.first(where: { $0.name == first }) else {
            throw UsageError("\(first.quoted) is not a command. \(suggestion(for: first, among: commands.map(\.name)))")
        }
        let arguments = try Arguments(words.dropFirst(), for: command)
        if arguments.wantsHelp { return Terminal.say(command.help) }
        try await command.run(arguments)
    }

    private static var overview: String {
        """
        Martlet is a push gateway that keeps every notification until it has an outcome, and logs each.

        Usage: martlet COMMAND [OPTIONS]

        \(columns(commands.map { ($0.name, $0.summary) }))

        Start with `martlet dev`. `martlet COMMAND --help` lists the options, and `martlet --version` tells the version.
        """
    }
}
