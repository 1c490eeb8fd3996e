#if Postgres
    import Basics

    /// One of the store's statements, put into PostgreSQL's dialect.
    final class PostgresStatement: Prepared {
        /// One parameter of every row gathered, as the elements of an array.
        private struct Column {
            let kind: PostgresValue.Kind
            var elements: [UInt8] = []
        }

        let sql: String
        /// Those that it names.
        let tables: Set<Substring>
        private unowned let driver: PostgresDriver
        /// Its `sql` then takes an array for each parameter.
        private let isPlainInsert: Bool
        private var values: [PostgresValue] = []
        private var columns: [Column] = []
        private var gatheredCount: Int = 0
        private var result: PostgresResult?
        private var row: Int32 = 0
        /// Of a cursor: how many rows were last asked for.
        private var fetched: Int32?

        init(_ text: String, driver: PostgresDriver) {
            self.driver = driver
            var count = 0
            let sql = text.replacing(/INDEXED BY \w+|NOT INDEXED/, with: "").replacing("instr(", with: "strpos(")
                .replacing(/\buser\b/.wordBoundaryKind(.simple), with: #""user""#)
                .replacing(/\?(\d*)/) { match in
                    count = max(count, Int(match.1) ?? count + 1)
                    return "$\(Int(match.1) ?? count)"
                }
            let outline = Outline(text)
            (tables, isPlainInsert) = (outline.tables, outline.plainInsert != nil)
            self.sql = isPlainInsert ? sql.replacing("VALUES ", with: "SELECT * FROM unnest") : sql
        }

        func bind(_ value: Int?, at index: Int32) {
            add(.integer, value.map { number in withUnsafeBytes(of: number.bigEndian, Array.init) })
        }

        /// PostgreSQL's text cannot hold a NUL, which only a provider's reason could bring.
        func bind(text: UnsafeBufferPointer<UInt8>?, at index: Int32) { add(.text, text?.filter { $0 != 0 }) }
        func bind(blob: UnsafeBufferPointer<UInt8>?, at index: Int32) { add(.blob, blob.map(Array.init)) }

        func run() throws(DatabaseError) {
            guard isPlainInsert else { return try driver.run(self, values: values) }
            if columns.isEmpty { columns = values.map { Column(kind: PostgresValue.Kind(rawValue: $0.type) ?? .text) } }
            for (index, value) in values.enumerated() {
                columns[index].elements.append(word: value.bytes?.count ?? -1)
                if let bytes = value.bytes { columns[index].elements += bytes }
            }
            gatheredCount += 1
            driver.gather(self, values: values, isFirst: gatheredCount == 1)
            if gatheredCount >= 5000 || columns.contains(where: { $0.elements.count >= 4 << 20 }) {
                try driver.sendGathered { $0 === self }
            }
        }

        func takeRows() -> [PostgresValue] {
            let count = exchange(&gatheredCount, with: 0)
            return exchange(&columns, with: []).map { column in
                // One dimension, perhaps with nulls, of this type and length, counted from 1.
                var bytes: [UInt8] = []
                for word in [1, 1, Int(column.kind.rawValue), count, 1] { bytes.append(word: word) }
                return PostgresValue(type: column.kind.arrayType, bytes: bytes + column.elements)
            }
        }

        func anticipate() throws(DatabaseError) { try driver.anticipate(self, values: values) }

        func step(mayStopEarly: Bool) throws(DatabaseError) -> Bool {
            row += 1
            guard result == nil || row == fetched else { return row < result?.rowCount ?? 0 }
            if mayStopEarly {
                if result == nil {
                    _ = try driver.query(
                        "DECLARE \(cursor) NO SCROLL CURSOR FOR \(sql)", on: tables, values: values, isOnce: true)
                }
                let count = min((fetched ?? 32) * 4, 8192)
                (result, fetched) = (
                    try driver.query("FETCH \(count) FROM \(cursor)", on: [], values: [], isOnce: true), count
                )
            } else {
                result = try driver.query(sql, on: tables, values: values)
            }
            row = 0
            return result?.rowCount ?? 0 > 0
        }

        func reset() {
            // A failure shows at the next statement.
            if fetched.take() != nil { try? driver.pipeline().send("CLOSE \(cursor)", isOnce: true) }
            values.removeAll(keepingCapacity: true)
            result = nil
        }

        /// Of any width, a boolean too.
        func int(at column: Int32) -> Int? {
            bytes(at: column).map { bytes in bytes.reduce(bytes.first ?? 0 >= 0x80 ? -1 : 0) { $0 << 8 | Int($1) } }
        }

        func bytes(at column: Int32) -> UnsafeRawBufferPointer? { result?.bytes(row: row, column: column) }

        private var cursor: String { "c\(UInt(bitPattern: ObjectIdentifier(self)))" }

        private func add(_ kind: PostgresValue.Kind, _ bytes: [UInt8]?) {
            values.append(PostgresValue(type: kind.rawValue, bytes: bytes))
        }
    }

    extension [UInt8] {
        fileprivate mutating func append(word: Int) {
            Swift.withUnsafeBytes(of: Int32(truncatingIfNeeded: word).bigEndian) { append(contentsOf: $0) }
        }
    }
#endif
