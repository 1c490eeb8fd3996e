import Basics
import Engine
import EventLoop
import Model

extension SQLStore {
    /// The error continues "cannot open the database:".
    package static func open(_ location: StoreLocation, clock: any Clock, logger: Logger) async throws(StoreUnavailable)
        -> SQLStore
    {
        switch location {
        case .sqlite(let path): try await SQLStore(path: path, clock: clock, logger: logger)
        case .postgres(let url): try await open(url: url, clock: clock, logger: logger)
        }
    }

    private static func open(url: String, clock: any Clock, logger: Logger) async throws(StoreUnavailable) -> SQLStore {
        #if Postgres
            do { return try await join(url, clock: clock, logger: logger) } catch {
                throw StoreUnavailable("\(error)")
            }
        #else
            throw .withoutPostgres
        #endif
    }

    #if Postgres
        package nonisolated static let hasPostgres: Bool = true
    #else
        package nonisolated static let hasPostgres: Bool = false
    #endif
}

extension StoreUnavailable {
    package static var withoutPostgres: StoreUnavailable {
        StoreUnavailable(
            "this martlet was built without PostgreSQL. Use the packaged one, or build it with `make build-postgres`.")
    }
}
