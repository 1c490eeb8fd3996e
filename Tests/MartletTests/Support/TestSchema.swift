import Basics
import Cryptography
import EventLoop
import Testing

/// An empty schema on the test server, which is much quicker to make than a database. Only a few exist at a time,
/// since the server's connections are limited.
@Loop
final class TestSchema {
    private static var count = 0
    private static var vacancy = Signal()

    let url: String

    init() async throws {
        let (server, name) = (try #require(StoreKind.server), "test_" + Hex.encode(randomBytes(6)))
        url = "\(server)/postgres?options=-csearch_path%3D\(name)"
        while Self.count >= 6 { await Self.vacancy.wait() }
        Self.count += 1
        try await run("CREATE SCHEMA " + name)
    }

    deinit {
        Task { @Loop in
            Self.count -= 1
            exchange(&Self.vacancy, with: Signal()).raise()
        }
    }

    @discardableResult
    func run(_ sql: String) async throws -> String {
        let (status, output) = try await Program("/usr/bin/psql", ["-qtA", url, "-c", sql]).finish()
        try #require(status == 0, "\(output)")
        return output.trimmed
    }
}
