import Basics
import EventLoop
import HTTP
import JSON
import WebClient

/// A running gateway, as the commands that are its clients see it.
struct Remote: Sendable {
    private let base: String
    private let key: String
    private let caFile: String?
    private let client: WebClient = WebClient()
    private let worker: Worker = Worker(name: "remote")
    /// The path of the app's routes, such as `/v1/apps/shop`. Empty if there is no app.
    private(set) var appPath: String = ""

    /// Without `--app` or `MARTLET_APP`, the app is the only one that the key reaches. A command that is not about one app passes
    /// `needsApp: false`.
    init(_ arguments: Arguments, needsApp: Bool = true) async throws {
        let url = (arguments["url"] ?? Terminal.variable("MARTLET_URL") ?? "http://127.0.0.1:8080").trimmed
        guard WebAddress(url) != nil else { throw UsageError("--url must start with http:// or https://.") }
        guard let key = (arguments["key"] ?? Terminal.variable("MARTLET_KEY"))?.trimmed,
            !key.utf8.contains(where: \.isControl)
        else {
            throw UsageError("give an API key, in MARTLET_KEY or with --key. That of `martlet dev` is dev.")
        }
        (base, self.key, caFile) = (url.hasSuffix("/") ? String(url.dropLast()) : url, key, arguments["ca-file"])
        var app = arguments["app"] ?? Terminal.variable("MARTLET_APP")
        if app == nil, needsApp {
            let names: [String]
            do {
                names = try await call("/v1/apps")["items"]?.elements?.compactMap { $0["name"]?.string } ?? []
            } catch let refusal as Refused where refusal.status == 403 {
                names = []
            }
            guard names.count == 1 else {
                throw UsageError("name the app, in MARTLET_APP or with --app. \(alternatives(names).harmless)".trimmed)
            }
            app = names[0]
        }
        appPath = app.map { "/v1/apps/" + percentEncoded($0) } ?? ""
    }

    /// Calls the API. A path without a leading slash is relative to `appPath`. A call with a body is a POST by default.
    func call(_ path: String, method: String? = nil, query: [(String, String)] = [], body: JSON? = nil) async throws
        -> JSON
    {
        try await call(path, method: method, query: query) { body.map { .bytes($0.bytes) } }
    }

    func call(
        _ path: String, method: String? = nil, query: [(String, String)],
        body: @escaping @Sendable () -> WebClient.Call.Body?
    )
        async throws -> JSON
    {
        try await worker.run {
            var answer: [UInt8] = []
            try perform(path, method: method, query: query, body: body()) { piece in
                answer += piece
                guard answer.count <= 64 << 20 else { throw Failure("the answer is too long to be Martlet's.") }
            }
            guard let json = try? JSON(parsing: answer) else {
                throw Failure("the answer is not Martlet's. Check --url.")
            }
            return json
        }
    }

    /// For a route that answers with nothing.
    func perform(_ method: String, _ path: String) async throws {
        try await worker.run { try perform(path, method: method, query: [], body: nil) { _ in } }
    }

    /// Sends a file, or for `-` standard input, and shows how far it has come.
    static func upload(
        _ name: String, to path: String, method: String? = nil, query: [(String, String)] = [], _ arguments: Arguments
    ) async throws -> JSON {
        guard !Files.isFolder(name) else { throw UsageError("\(name) is a folder.") }
        let file: InputFile
        do { file = try InputFile(name) } catch { throw UsageError("\(name): \(error).") }
        defer { Terminal.showProgress("") }
        return try await Remote(arguments).call(path, method: method, query: query) {
            var progress = Progress("Uploaded", total: Files.size(of: name == "-" ? "/dev/stdin" : name))
            return .stream { limit in
                let piece: [UInt8] = try file.read(atMost: limit)
                progress.add(piece.count)
                return piece
            }
        }
    }

    /// Copies the answer to standard output.
    func download(_ path: String, query: [(String, String)]) async throws {
        try await worker.run {
            var progress = Progress("Exported", total: nil)
            defer { progress.end() }
            try perform(path, query: query, body: nil) { piece in
                guard !Terminal.isOutputWatched else {
                    return try Terminal.write(Array(String(utf8: piece).harmlessLines.utf8))
                }
                try Terminal.write(piece)
                progress.add(piece.count)
            }
        }
    }

    /// The newest `limit` items of a list.
    func items(_ path: String, query: [(String, String)], limit: Int) async throws -> [JSON] {
        var (items, cursor): ([JSON], String?) = ([], "")
        while let start = cursor, items.count < limit {
            let page = try await call(
                path, query: query + [("limit", "\(min(limit - items.count, 1000))"), ("cursor", start)])
            items += page["items"]?.elements ?? []
            cursor = page["next_cursor"]?.string
        }
        return items
    }

    private func perform(
        _ path: String, method: String? = nil, query: [(String, String)], body: WebClient.Call.Body?,
        receive: @escaping ([UInt8]) throws -> Void
    ) throws {
        let parameters = formEncoded(query)
        let url = base + (path.hasPrefix("/") ? "" : appPath + "/") + path + (query.isEmpty ? "" : "?" + parameters)
        var call = WebClient.Call(url: url, headers: ["Authorization: Bearer " + key], body: body)
        call.method = method
        call.caFile = caFile
        var (status, refusal): (Int, [UInt8]) = (0, [])
        var hasAnswered: Bool = false
        do {
            status = try client.perform(call) { piece, status in
                hasAnswered = true
                if status < 300 { try receive(piece) } else { refusal += piece.prefix(max(0, 65_536 - refusal.count)) }
            }
        } catch let failure as WebClient.Failure where refusal.isEmpty {
            let advice: String =
                if failure.isAboutCertificate {
                    "For a certificate of your own, give --ca-file."
                } else if hasAnswered {
                    "The answer is incomplete: the gateway stopped, or the output went unread for its read_timeout."
                } else {
                    "Is a gateway running there?"
                }
            throw Failure("the call to \(WebAddress(base)?.description ?? "the gateway") failed: \(failure). \(advice)")
        } catch is WebClient.Failure {
            status = 400  // It was refused while it was still being sent.
        }
        guard status >= 300 else { return }
        throw Refused(
            status: status,
            description: ((try? JSON(parsing: refusal))?["detail"]?.string
                ?? "the answer is \(status), and not Martlet's. Check --url.").harmless)
    }
}

struct Refused: Error, CustomStringConvertible {
    let status: Int
    let description: String
}

extension Command.Option {
    static let remote: [Self] = [
        Self("url", "URL", help: "The gateway (default: $MARTLET_URL, or http://127.0.0.1:8080)"),
        Self("key", "KEY", help: "An API key (default: $MARTLET_KEY, which other users cannot see)"),
        Self("app", "NAME", help: "The app (default: $MARTLET_APP, or the only one)"),
        Self("ca-file", "FILE", help: "The root of the gateway's certificate, if the system lacks it"),
    ]
    static let json: Self = Self("json", help: "Print JSON, one object on each line")
}

extension String {
    fileprivate var harmlessLines: String {
        unicodeScalars.split(separator: "\n", omittingEmptySubsequences: false).map {
            String($0.filter { $0 != "\r" }).harmless
        }.joined(separator: "\n")
    }
}
