/// Cuts CSV into rows, a piece at a time, as leniently as spreadsheets write it: any line ending, and a quote
/// inside an unquoted cell taken as it stands.
struct CSVReader {
    struct Row {
        /// The line that it starts on.
        let line: Int
        let cells: [[UInt8]]
    }

    private enum State { case cellStart, plain, quoted, afterQuote }

    let separator: UInt8
    private var state: State = .cellStart
    private var cells: [[UInt8]] = []
    private var cell: [UInt8] = []
    private var size: Int = 0
    private var line: Int = 1
    private var rowLine: Int = 1
    private var previous: UInt8 = 0

    init(separator: UInt8) { self.separator = separator }

    mutating func read(_ bytes: [UInt8], isLast: Bool) throws(ImportFailure) -> [Row] {
        var rows: [Row] = []
        for byte in bytes {
            let (endsCRLF, isBreak) = (byte == 0x0A && previous == 0x0D, byte == 0x0A || byte == 0x0D)
            if isBreak, !endsCRLF { line += 1 }
            (previous, size) = (byte, size + 1)
            switch (state, byte) {
            case (.quoted, 0x22): state = .afterQuote
            case (.quoted, _): cell.append(byte)
            case (_, separator): endCell()
            case _ where isBreak: if !endsCRLF { rows.append(endRow()) }
            case (.afterQuote, 0x22):
                cell.append(byte)
                state = .quoted
            case (.cellStart, 0x22): state = .quoted
            case (.cellStart, 0x20): break
            default:
                cell.append(byte)
                state = .plain
            }
        }
        guard size <= importRowLimit, !isLast || state != .quoted else {
            throw ImportFailure(
                state == .quoted
                    ? "has a quote on line \(rowLine) that is never closed."
                    : "has a row of over 1 MiB on line \(rowLine).")
        }
        if isLast { rows.append(endRow()) }
        return rows
    }

    private mutating func endCell() {
        cells.append(cell[...].map(\.self))
        cell.removeAll(keepingCapacity: true)
        state = .cellStart
    }

    private mutating func endRow() -> Row {
        endCell()
        size = 0
        return Row(line: exchange(&rowLine, with: line), cells: exchange(&cells, with: []))
    }
}
