import Access
import Basics
import Cryptography
import Model

extension Command {
    static let key: Command = Command(
        name: "key", summary: "Make an API key, and the lines to paste into the configuration",
        options: [
            Option("name", "NAME", help: "What the configuration calls it (default: backend)"),
            Option(
                "scopes", "LIST", help: "Of \(alternatives(Scope.words)), between commas (default: send,devices,read)"),
            Option("vapid", help: "Make a key for Web Push instead, and print it as a file for key_file"),
        ]
    ) { arguments in
        guard !arguments.has("vapid") else {
            guard arguments["name"] == nil, arguments["scopes"] == nil else {
                throw UsageError("--vapid takes neither --name nor --scopes.")
            }
            let key: PrivateKey = try .generateP256()
            Terminal.say(key.pem.trimmed)
            return Terminal.complain(
                """
                Keep this key: browsers that subscribed with it take pushes from no other. Its public half is
                \(Base64.encodeURL(key.publicKey.bytes))
                """)
        }
        let name =
            try arguments.value("name", "letters, digits, dots and dashes") { $0.isPlainName ? $0 : nil } ?? "backend"
        let scopes = try arguments.value("scopes", "a list of \(alternatives(Scope.words))") { text -> [String]? in
            let words = text.split(separator: ",").map(\.trimmed)
            return !words.isEmpty && words.allSatisfy(Scope.words.contains) ? words : nil
        }
        let key = newKey()
        Terminal.say(
            """
            # The key, for the caller's Authorization: Bearer header. It is not shown again:
            #   \(key)
            # The lines for martlet.yaml, which hold only its digest:
            api_keys:
              \(name):
                key_sha256: \(Hex.encode(Digest(of: key).bytes))
                scopes: [\((scopes ?? ["send", "devices", "read"]).joined(separator: ", "))]
            """)
    }
}

/// The prefix lets secret scanners recognise it.
func newKey() -> String { "martlet_" + Hex.encode(randomBytes(24)) }
