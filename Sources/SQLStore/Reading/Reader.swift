/// A connection that only reads. It belongs to one worker.
final class Reader: @unchecked Sendable {
    let database: Database
    let salt: Int

    init(database: Database, salt: Int) {
        self.database = database
        self.salt = salt
    }
}
