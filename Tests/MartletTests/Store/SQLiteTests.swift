import Basics
import Engine
import EventLoop
import Foundation
import Model
import Testing

@testable import SQLStore

@Loop
struct SQLiteTests {
    let folder: TemporaryFolder
    var path: String { folder.path + "/test.db" }

    init() throws { folder = try TemporaryFolder() }

    private func open() async throws -> SQLStore {
        try await SQLStore(path: path, clock: ManualClock(), logger: quietLogger)
    }

    @Test(arguments: [
        ("PRAGMA user_version = 9999", "newer Martlet"), ("PRAGMA application_id = 7", "another program"),
    ])
    func aDatabaseThatIsNotOursToChangeIsRefusedUntouched(change: String, cause: String) async throws {
        try await open().close()
        try Database(path: path, isReadOnly: false).execute(change)
        let before = try Files.read(path)
        #expect(await #expect(throws: StoreUnavailable.self) { try await open() }?.description.contains(cause) == true)
        #expect(try Files.read(path) == before)
    }

    @Test func aMigrationThatFailsLeavesNothingOfItself() throws {
        try folder.write("test.db", "")
        let database = try Database(path: path, isReadOnly: false)
        #expect(throws: DatabaseError.self) {
            try Migrations(scripts: ["CREATE TABLE a (x)", "CREATE TABLE b (x); nonsense"]).apply(to: database)
        }
        #expect(try database.sql("SELECT name FROM sqlite_schema").all { $0.text() } == ["a"])
        try Migrations(scripts: ["nonsense, but done already", "CREATE TABLE b (x)"]).apply(to: database)
        #expect(try database.sql("PRAGMA user_version").first { $0.int() } == 2)
    }

    @Test(arguments: 1...8)
    func noStatementCanTellThatInsertsAreGathered(seed: Int) throws {
        typealias Entry = (number: Int?, text: String?, blob: [UInt8]?)
        try folder.write("test.db", "")
        let database = try Database(path: path, isReadOnly: false)
        try database.execute("CREATE TABLE rows (number INTEGER, text TEXT, blob BLOB)")
        var (random, committed) = (SeededRandom(seed: seed), [Entry]())
        func check(_ expected: [Entry]) throws {
            let found = try database.sql("SELECT * FROM rows ORDER BY rowid").all {
                ($0.optionalInt(), $0.text(), $0.bytes())
            }
            #expect(found.elementsEqual(expected, by: ==))
        }
        for _ in 0..<12 {
            var rows = committed
            let result = Result {
                try database.transaction(writing: true) {
                    for _ in 0..<random.below(150) {
                        let long = random.chance(3) ? String(repeating: "x", count: 40_000) : "x"
                        let row: Entry = (
                            random.pick([nil, 0, 0, 7]), random.pick([nil, "", long]), random.pick([nil, [], [0, 1]])
                        )
                        let insert = try database.sql(
                            random.chance(98)
                                ? "INSERT INTO rows VALUES (?, ?, ?)"
                                : "INSERT INTO rows (number, text, blob) VALUES (?, ?, ?)")
                        let halfBound = insert.bind(row.number)
                        if random.below(400) == 0 { throw DatabaseError(description: "given up") }
                        try halfBound.bind(row.text).bind(blob: row.blob).run()
                        rows.append(row)
                        if random.chance(1) { try check(rows) }
                    }
                }
            }
            if case .success = result { committed = rows }
            try check(committed)
        }
    }

    @Test func aGatheredRowThatIsRefusedFailsItsCommit() throws {
        try folder.write("test.db", "")
        let database = try Database(path: path, isReadOnly: false)
        try database.execute("CREATE TABLE rows (id INTEGER PRIMARY KEY)")
        #expect(throws: DatabaseError.self) {
            try database.transaction(writing: true) {
                for id in [1, 2, 2] { try database.sql("INSERT INTO rows VALUES (?)").bind(id).run() }
            }
        }
        #expect(try database.sql("SELECT count(*) FROM rows").first { $0.int() } == 0)
    }

    @Test func migrationsAreNumberedWithoutGaps() {
        for isPostgres in [false, true] {
            let numbers = embeddedFiles.filter { $0.name.hasSuffix(".pg.sql") == isPostgres }.map {
                Int($0.name.prefix(4))
            }
            #expect(numbers == Array(1...embeddedFiles.count / 2))
        }
    }

    @Test func oneProcessOwnsTheFileAndNoOtherAccountReadsIt() async throws {
        let first = try await open()
        try FileManager.default.createSymbolicLink(atPath: folder.path + "/alias.db", withDestinationPath: path)
        await #expect(throws: StoreUnavailable.self) {
            try await SQLStore(path: folder.path + "/alias.db", clock: ManualClock(), logger: quietLogger)
        }
        for ending in ["", "-wal", "-shm"] {
            #expect(try FileManager.default.attributesOfItem(atPath: path + ending)[.posixPermissions] as? Int == 0o600)
        }
        await first.close()
        try await open().close()
    }

    @Test func aFullDiskRefusesWritesUntilThereIsRoom() async throws {
        try folder.write("test.db", "")
        let (writer, clock) = (try Writer(path: path, migrations: Migrations()), ManualClock())
        let commits = GroupCommit(writer: writer, clock: clock, logger: quietLogger)
        let profile = AppProfile(name: "shop", environments: [.apns: [.production]], maxQueued: 1000)
        let app = try #require(await commits.write { try $0.configure([profile]) }["shop"])
        let submission = try Submission(
            reading: json(#"{"to":{"tokens":["\#(token(1))"]},"body":"\#(String(repeating: "x", count: 20_000))"}"#))
        let accept = { try await commits.write { try $0.accept(submission, app: app, now: .now()) } }

        let lastID = { (writer.coordinator as? SoleCoordinator)?.lastID(.notification) }
        let idBefore = try #require(lastID())
        try await commits.write { try $0.database.execute("PRAGMA max_page_count = 1") }
        await #expect(throws: StoreUnavailable.self) { try await accept() }
        #expect(commits.failure?.description.contains("full") == true)
        #expect(
            writer.coordinator.queued[app.id, default: 0] == 0
                && lastID() == idBefore)

        try writer.database.execute("PRAGMA max_page_count = 1000000")
        let recovered = Signal()
        commits.observers.append { _ in recovered.raise() }
        clock.advance(by: .seconds(1))
        await recovered.wait()
        _ = try await accept()
        #expect(writer.coordinator.queued[app.id] == 1)
    }
}
