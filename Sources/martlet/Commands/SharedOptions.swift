import APNs
import Basics
import Configuration
import Cryptography
import Model
import Networking
import Simulator

// What `dev` and `simulate` share.

extension Command.Option {
    static let signingKey: [Self] = [
        Self("key-file", "FILE", help: "An APNs signing key (.p8)"),
        Self("key-id", "ID", help: "Its Key ID (default: the one in the file's name)"),
        Self("team-id", "ID", help: "Its Team ID"),
        Self("bundle-id", "ID", help: "The app's bundle id"),
    ]
}

extension Arguments {
    func signingKey() throws(UsageError) -> SigningKey? {
        let form = "10 letters and digits"
        let (teamID, keyID) = (try value("team-id", form, appleID), try value("key-id", form, appleID))
        guard teamID != nil || keyID != nil || has("key-file") else { return nil }
        guard let path = self["key-file"], let teamID, let keyID = keyID ?? keyIDInName(of: path) else {
            throw UsageError("--key-file, --key-id and --team-id go together.")
        }
        do {
            return SigningKey(teamID: teamID, keyID: keyID, key: try Configuration.signingKey(in: try Files.read(path)))
        } catch {
            throw UsageError("the file of --key-file \(error is SystemError ? "cannot be read: " : "")\(error).")
        }
    }

    func bundleID() throws(UsageError) -> String? {
        try value("bundle-id", "a bundle id, such as com.example.shop") { $0.isPlainName ? $0 : nil }
    }
}

/// The folder of `--data`, or a temporary one.
struct DataFolder {
    let path: String
    private let isTemporary: Bool

    init(_ given: String?) throws(Failure) {
        path = Files.absolute(
            given ?? (Terminal.variable("TMPDIR") ?? "/tmp") + "/martlet-" + Hex.encode(randomBytes(8)))
        isTemporary = given == nil
        do { try Files.makeFolder(path) } catch { throw Failure("cannot make the folder \(path): \(error)") }
    }

    func removeIfTemporary() {
        if isTemporary { Files.removeFolder(path) }
    }
}

extension DeveloperKey {
    static func simulated(_ key: PrivateKey) -> DeveloperKey {
        DeveloperKey(teamID: "SIMTEAM001", keyID: "SIMULATOR1", key: key)
    }
}

extension SocketAddress {
    /// An address by which this machine reaches a listener.
    var reachable: SocketAddress { ip.isWildcard ? SocketAddress(ip: .loopback, port: port) : self }
}
