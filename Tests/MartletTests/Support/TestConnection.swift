#if Postgres
    import EventLoop

    @testable import PostgresStorage

    /// A connection that can keep a transaction open for as long as a test likes.
    struct TestConnection: Sendable {
        private let connection: Connection
        private let thread = Worker(name: "test-connection")

        init(to url: String) {
            connection = Connection(to: Server(url: url), settings: "SET idle_in_transaction_session_timeout = 0")
        }

        func run(_ script: String) async throws { try await thread.run { try runHere(script) } }

        /// It blocks.
        func runHere(_ script: String) throws { try connection.pipeline().execute(script) }
    }
#endif
