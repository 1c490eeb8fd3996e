#if Postgres
    import Engine

    /// A connection that only reads. It opens no transaction, so each answer costs one round trip and holds back no vacuum.
    final class PostgresReader: Connection, Reader, @unchecked Sendable {
        func read<Value>(_ calls: () throws -> Value) throws -> Value {
            dropIfStale()
            do { return try calls() } catch {
                disconnect()  // Answers that nobody will ask for may still be on their way.
                throw error
            }
        }
    }
#endif
