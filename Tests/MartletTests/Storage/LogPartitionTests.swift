#if Postgres
    import Basics
    import EventLoop
    import Model
    import Testing

    @testable import Engine
    @testable import PostgresStorage

    /// A log with two entries in each of three partitions. They are an hour apart, and the last is of now.
    @Loop
    @Suite(.enabled(if: StoreKind.server != nil))
    struct LogPartitionTests {
        let test: TestEngine

        init() async throws {
            test = try await TestEngine(.postgres)
            try await test.register(1, #""user":"zoë""#)
            let keeper = Connection(to: Server(url: test.location))
            for entry in 0..<6 {
                if entry.isMultiple(of: 2) {
                    try await test.tamper("SELECT setval('delivery_ids', \(1 + (entry / 2) << 20))")
                }
                try await Worker(name: "keeper").run(keeper.extendLogIfDue)
                test.clock.advance(by: .hours(1))
                try await test.send(to: #"{"users":["zoë"]}"#)
                try await test.drain()
            }
        }

        private func partitions() async throws -> String? {
            try await test.schema?.run(
                """
                SELECT string_agg(CAST(CAST(substr(tablename, 17) AS bigint) >> 20 AS text), ' ' ORDER BY tablename)
                FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE 'deliveries_from_%'
                """)
        }

        private func keep(_ retention: TimeSpan) async throws {
            try await test.engine.removeExpired(before: test.clock.now - retention)
        }

        @Test func thereIsAlwaysOneToSpareAndSearchesCrossThem() async throws {
            #expect(try await partitions() == "0 1 2 3")
            #expect(try await test.deliveries(limit: 1).count == 6)
            #expect(try await test.deliveries { $0.user = Name(stored: "zoë") }.count == 6)
        }

        @Test func aPartitionThatIsWhollyOldIsDropped() async throws {
            try await keep(.minutes(90))
            #expect(try await partitions() == "2 3")
            #expect(try await test.deliveries().count == 2)
        }

        @Test func oldEntriesWaitForAPartitionThatWillSoonBeDropped() async throws {
            try await keep(.minutes(125))
            #expect(try await partitions() == "1 2 3")
            #expect(try await test.deliveries().count == 4)
        }

        @Test func otherOldEntriesAreDeleted() async throws {
            try await keep(.minutes(170))
            #expect(try await partitions() == "1 2 3")
            #expect(try await test.deliveries().count == 3)
        }

        @Test func anEntryDatedAheadKeepsOnlyItself() async throws {
            try await test.tamper(
                "UPDATE deliveries SET finished_at = 2 * finished_at WHERE id = (SELECT min(id) FROM deliveries)")
            try await keep(.minutes(90))
            #expect(try await partitions() == "0 2 3")
            #expect(try await test.deliveries().count == 3)
        }

        @Test func aBackupPutsOffTheDropAndStopsNothing() async throws {
            let backup = TestConnection(to: test.location)
            try await backup.run(
                "BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK deliveries IN ACCESS SHARE MODE; SELECT 1")
            for _ in 0..<2 { try await keep(.minutes(90)) }
            #expect(try await partitions() == "0 1 2 3")
            #expect(test.log.text.contains("will be dropped later"))

            try await test.tamper("SELECT setval('delivery_ids', 3 << 20)")
            try await Worker(name: "keeper").run(Connection(to: Server(url: test.location)).extendLogIfDue)
            try await test.send(to: #"{"users":["zoë"]}"#)
            #expect(try await test.drain() == [token(1)])

            try await backup.run("COMMIT")
            try await keep(.minutes(90))
            #expect(try await partitions() == "2 3 4")
            #expect(try await test.deliveries().count == 3)
        }
    }
#endif
