import Basics
import JSON

/// A CSV file's separator and header, found among its first lines, and the reading of its rows by them.
struct Table<Column: ImportColumn> {
    private var reader: CSVReader
    private let header: CSVReader.Row
    private let places: [(column: Column, index: Int)]

    /// `start` is the beginning of the text. A title and empty rows may come before the header.
    init(start: [UInt8]) throws(ImportFailure) {
        var best: (separator: UInt8, row: CSVReader.Row, known: Int)?
        for separator in ",;\t|".utf8 {
            var trial = CSVReader(separator: separator)
            for row in ((try? trial.read(start + [0x0A], isLast: false)) ?? []).prefix(100) {
                let columns = Column.places(among: row.cells).map(\.column)
                if columns.contains(Column.key), columns.count > best?.known ?? 0 {
                    best = (separator, row, columns.count)
                }
            }
        }
        let firstLine = start.split { $0 == 0x0A || $0 == 0x0D }.first ?? []
        if best == nil, Column.isBareKey(String(utf8: firstLine)) {
            best = (.ascii(","), CSVReader.Row(line: 0, cells: [Array("\(Column.key)".utf8)]), 1)
        }
        guard let best else { throw ImportFailure(Column.keyComplaint) }
        (reader, header, places) = (
            CSVReader(separator: best.separator), best.row, Column.places(among: best.row.cells)
        )
        if let refusal = ignoredColumns.compactMap(Column.refusal(ofColumn:)).first { throw ImportFailure(refusal) }
        let known = header.cells.compactMap { cell in Column.named(cell).map { ("\($0.column) \($0.rank)", cell) } }
        if let twice = Dictionary(grouping: known, by: \.0).values.first(where: { $0.count > 1 }) {
            throw ImportFailure("has two columns named \(String(utf8: twice[0].1).quoted). Remove one.")
        }
    }

    var ignoredColumns: [String] {
        header.cells.indices.filter { index in !places.contains { $0.index == index } }.prefix(100)
            .map { String(String(utf8: header.cells[$0]).trimmed.prefix(100)) }.filter { !$0.isEmpty }
    }

    /// Leaves out the header, also where it comes again, and rows with nothing in them.
    mutating func rows(in bytes: [UInt8], isLast: Bool) throws(ImportFailure) -> [CSVReader.Row] {
        try reader.read(bytes, isLast: isLast).filter { [header] in
            $0.line > header.line && $0.cells != header.cells && $0.cells.contains(where: Self.hasText)
        }
    }

    func record(of row: CSVReader.Row) throws -> ImportRecord<Column> {
        guard !row.cells.dropFirst(header.cells.count).contains(where: Self.hasText) else {
            throw InputProblem(
                "has \(row.cells.count) cells, and the header \(header.cells.count). Does a cell lack its quotes?")
        }
        var record: ImportRecord<Column> = ImportRecord()
        for (column, index) in places {
            let name = String(utf8: header.cells[index])
            guard index < row.cells.count else {
                if column.marksOptOuts { throw InputProblem("is missing: the row is cut short.", at: name) }
                continue
            }
            guard let cell = String(validating: row.cells[index], as: UTF8.self) else {
                throw InputProblem(
                    "is not UTF-8, and which encoding it is would be a guess. Save the file as CSV UTF-8.", at: name)
            }
            guard let (text, isGuarded) = Cell.read(cell) else { continue }
            if column.holdsUsers, !isGuarded, Cell.looksConverted(text[...]) {
                throw ImportRecord<Column>.converted.under(name)
            }
            record.set(column, named: name, to: .string(text))
        }
        return record
    }

    private static func hasText(_ cell: [UInt8]) -> Bool { cell.contains { $0 > 0x20 } }
}
