import Basics
import EventLoop
import Model
import Testing

@testable import Engine
@testable import SQLiteStorage

@Loop
struct ErasureFileTests {
    /// `secure_delete` alone leaves a few in a thousand, in the pages between which SQLite has moved their rows.
    @Test func noDeletedRowStaysInTheFile() async throws {
        let folder = try TemporaryFolder()
        let path = folder.path + "/test.db"
        let storage = try SQLiteStorage(path: path)
        defer { storage.close() }
        let database = storage.writingConnection
        var random = SeededRandom(seed: 1)
        let users = (0..<20_000).map { _ in "user-\(10_000_000 + random.below(90_000_000))" }.distinct
        try database.begin()
        try database.run("INSERT INTO people (user, app, record) VALUES (?1, 1, '{}')", for: users)
        try database.commit(announcing: Changes())
        let erased = users.filter { _ in random.chance(20) }
        try database.begin()
        try database.forget(erased.map { .user(Name(stored: $0)) }, app: 1)
        database.purgeAfterCommit()
        try database.commit(announcing: Changes())

        #expect(!database.isPurgePending && Files.size(of: path + "-wal") == 0)
        #expect(try ids(in: path) == Set(users).subtracting(erased))
        #expect(try database.first("PRAGMA integrity_check") { $0.text("integrity_check") } == "ok")
    }

    @Test func aPurgeWaitsOutABackup() async throws {
        let test = try await TestEngine(.sqlite)
        try await test.register(1, #""user":"user-12345678""#)
        let reader = try Connection(path: test.location, isReadOnly: true)
        try reader.execute("BEGIN; SELECT count(*) FROM devices")
        try await test.engine.erase(user: try Name("user-12345678"), app: "shop")
        try await test.engine.write { $0.storage.purgeAfterCommit() }
        #expect(try await test.engine.write { $0.storage.isPurgePending })

        reader.close()
        try await test.engine.write { $0.storage.purgeAfterCommit() }
        #expect(try ids(in: test.location).isEmpty && Files.size(of: test.location + "-wal") == 0)
    }

    private func ids(in path: String) throws -> Set<String> {
        let bytes = try Files.read(path)
        return Set(
            bytes.indices.dropLast(13).filter { bytes[$0] == .ascii("u") && bytes[$0...].starts(with: "user-".utf8) }
                .map { String(utf8: bytes[$0..<$0 + 13]) })
    }
}
