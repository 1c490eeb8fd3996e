import Basics
import Engine
import EventLoop
import Model
import PostgresStorage
import SQLSupport
import SQLiteStorage

extension StoreLocation {
    #if Postgres
        static let hasPostgres: Bool = true
    #else
        static let hasPostgres: Bool = false
    #endif

    /// Creates the database, or migrates it. The error continues "cannot open the database:".
    func open(logger: Logger? = nil) async throws -> any Storage {
        try await Worker(name: "store-opener").run { [self] in
            switch self {
            case .sqlite(let path): return try SQLiteStorage(path: path, logger: logger)
            #if Postgres
                case .postgres(let url): return try PostgresStorage(url: url, logger: logger)
            #else
                case .postgres: throw StoreUnavailable.withoutPostgres
            #endif
            }
        }
    }

    func inspect() async throws -> Inspection {
        try await Worker(name: "store-inspector").run { [self] in
            switch self {
            case .sqlite(let path): return try SQLiteStorage.inspect(path: path)
            #if Postgres
                case .postgres(let url): return try PostgresStorage.inspect(url: url)
            #else
                case .postgres: throw StoreUnavailable.withoutPostgres
            #endif
            }
        }
    }
}

extension StoreUnavailable {
    static var withoutPostgres: StoreUnavailable {
        StoreUnavailable(
            "this martlet was built without PostgreSQL. Use the packaged one, or build it with `make build-postgres`.")
    }
}
