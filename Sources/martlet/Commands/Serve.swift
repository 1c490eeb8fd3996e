import Basics
import Configuration
import Networking

extension Command {
    static let serve: Command = Command(
        name: "serve", summary: "Run the gateway",
        details: "SIGHUP reloads the configuration. SIGTERM finishes what is in flight, within 10 seconds, and exits.",
        options: [
            .config,
            Option(
                "paused",
                help: "Pause every app before anything is sent, as after restoring a backup. It lasts until `resume`"),
        ]
    ) { arguments in
        let (path, events) = (arguments.configurationPath, Process.events())
        let node = try await Node(pausesApps: arguments.has("paused")) { try Settings(file: path) }
        node.logger.info("listening", ["address": node.address.description, "version": version])
        await node.run(until: events)
    }
}

extension Command.Option {
    static let config: Self = Self(
        "config", "FILE", help: "The configuration (default: $MARTLET_CONFIG, or /etc/martlet/martlet.yaml)")
}

extension Arguments {
    var configurationPath: String {
        self["config"] ?? Terminal.variable("MARTLET_CONFIG") ?? "/etc/martlet/martlet.yaml"
    }
}
