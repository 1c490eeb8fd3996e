import API
import Basics
import Configuration
import Cryptography
import Engine
import EventLoop
import Model
import Networking
import SQLSupport

extension Command {
    static let check: Command = Command(
        name: "check", summary: "Check a configuration, and ask each provider whether it accepts the credentials",
        details:
            """
            No device gets a push. The status is 2 for a wrong file, and 1 when a provider refuses or cannot be \
            reached, or the database is damaged.
            """,
        options: [
            .config, Option("offline", help: "Ask no provider"),
            Option("database", help: "Also read the whole database, to find damage and the room that an upgrade needs"),
        ]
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
        if arguments.has("database") { try await check(settings.database) }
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

    private static func check(_ database: StoreLocation) async throws {
        let inspection: Inspection
        do { inspection = try await database.inspect() } catch { throw Failure("cannot read the database: \(error)") }
        for fault in inspection.faults { Terminal.complain(fault.harmless) }
        guard inspection.faults.isEmpty else {
            throw Failure(
                "the database is damaged. \"A damaged database\" in the manual's operating.md says how to recover.")
        }
        Terminal.say("The database is sound." + (inspection.migration.map { " At the next start, \($0)." } ?? ""))
    }
}
