/// Never holds bound values.
struct DatabaseError: Error, CustomStringConvertible {
    let description: String
    /// The transaction did not happen, and may well succeed if it is run again.
    var isTransient: Bool = false

    static func damaged(_ finding: String) -> DatabaseError {
        DatabaseError(description: "the database holds \(finding)")
    }
}

/// One connection of one database's library. SQL comes in SQLite's dialect, kept to what PostgreSQL can be given too.
protocol Driver: AnyObject {
    /// By the last statement that was run.
    func changedRows() throws(DatabaseError) -> Int
    /// Runs any number of statements, once.
    func execute(_ sql: String) throws(DatabaseError)
    func prepare(_ sql: String) throws(DatabaseError) -> any Prepared
    func begin(writing: Bool) throws(DatabaseError)
    func commit() throws(DatabaseError)
    func rollBack()
    /// Every later call fails.
    func close()
}

/// A connection and its prepared statements. It belongs to one worker.
final class Database {
    let driver: any Driver
    private var statements: [Int: Statement] = [:]

    init(_ driver: any Driver) { self.driver = driver }

    func close() {
        statements = [:]
        driver.close()
    }

    var changedRows: Int { get throws(DatabaseError) { try driver.changedRows() } }

    func execute(_ sql: String) throws(DatabaseError) { try driver.execute(sql) }

    /// The statement for a literal, prepared at its first use. The literal's address is the cheapest key there is.
    func sql(_ text: StaticString) throws(DatabaseError) -> Statement {
        let key = Int(bitPattern: text.utf8Start)
        if let statement = statements[key] { return statement }
        let statement = try prepare(text.description)
        statements[key] = statement
        return statement
    }

    /// For SQL put together from pieces of our own. Values are still bound, never spliced.
    func prepare(_ text: String) throws(DatabaseError) -> Statement { Statement(try driver.prepare(text)) }

    /// Rolls back if `body` or the commit throws, and after a transient failure runs `body` again.
    func transaction<Value>(writing: Bool, _ body: () throws -> Value) throws -> Value {
        var attemptsLeft = 8
        while true {
            do {
                try driver.begin(writing: writing)
                let value = try body()
                try driver.commit()
                return value
            } catch {
                for statement in statements.values { statement.reset() }  // The error may have left one half bound.
                driver.rollBack()
                attemptsLeft -= 1
                guard (error as? DatabaseError)?.isTransient == true, attemptsLeft > 0 else { throw error }
            }
        }
    }
}
