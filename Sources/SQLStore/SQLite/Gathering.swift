/// The rows that a connection holds back for some of its tables. A statement has them written before it runs, so none
/// can tell that they were late.
struct Gathering {
    /// Of one table. Only one insert holds rows at a time, so that they go in in order.
    final class Table {
        fileprivate var insert: GatheredInsert?
    }

    let tables: [Table]

    func hold(_ insert: GatheredInsert) throws(DatabaseError) {
        for table in tables where table.insert !== insert { try exchange(&table.insert, with: insert)?.write() }
    }

    func write() throws(DatabaseError) {
        for table in tables { try table.insert.take()?.write() }
    }

    func discard() {
        for table in tables { table.insert.take()?.discard() }
    }
}
