import API
import Basics
import Configuration
import Cryptography
import Engine
import EventLoop
import Model
import Networking

extension Command {
    static let check: Command = Command(
        name: "check", summary: "Check a configuration, and ask each provider whether it accepts the credentials",
        details:
            """
            No device gets a push. The status is 2 for a wrong file, and 1 when a provider refuses or cannot be \
            reached.
            """,
        options: [.config, Option("offline", help: "Check only the file and its keys")]
    ) { arguments in
        let settings = try Settings(file: arguments.configurationPath)
        guard settings.database.path != nil || StoreLocation.hasPostgres else {
            throw UsageError("\(StoreUnavailable.withoutPostgres)")
        }
        if let folder = settings.database.path.map(Files.folder), !Files.exists(folder) {
            Terminal.complain("warning: the database's folder \(folder) does not exist.")
        }
        for warning in settings.warnings + settings.expiryWarnings(now: .now()) {
            Terminal.complain("warning: \(warning)")
        }
        Terminal.say(
            "\(arguments.configurationPath) is valid. Apps: \(settings.apps.map(\.name).joined(separator: ", ")).")
        guard !arguments.has("offline") else { return }

        var failures = 0
        let trust: TrustStore = TrustStore(systemRoots: try Certificate.systemRoots())
        for app in try settings.apps.map({ try App($0, trust: trust, clock: SystemClock()) }) {
            for provider in app.providers {
                for environment in provider.environments {
                    let subject = "\(app.name) \(provider.kind.rawValue) \(environment.rawValue)"
                    if let trouble = await provider.checkCredential(in: environment) {
                        failures += 1
                        Terminal.complain("\(subject): \(trouble.reason.quoted). \(trouble.hint)")
                        if let detail = trouble.detail { Terminal.complain("  In the provider's words: \(detail)") }
                    } else if let pages = provider as? any PageProvider {
                        Terminal.say(
                            "\(subject): the key is sound. No service was asked. Public key: \(pages.publicKey)")
                    } else {
                        Terminal.say("\(subject): the credential is accepted.")
                    }
                }
            }
        }
        guard failures == 0 else { throw Failure("\(failures) of the checks failed.") }
    }
}
