import Glibc

/// Writes the process log on a thread of its own, so that a slow reader holds up nothing else. When the reader falls
/// too far behind, lines are dropped, and a later line says how many. The thread lasts as long as the process.
package final class LogWriter: Sendable {
    private struct State {
        var buffer: LogBuffer
        /// The format of the latest line, in which a gap is reported too.
        var format: Logger.Format = .text
        var hasThread: Bool = false
        var isWriting: Bool = false
    }

    package static let standardError: LogWriter = LogWriter(capacity: 1 << 20) { (line) throws(SystemError) in
        try Files.write(Array((line + "\n").utf8), toDescriptor: STDERR_FILENO)
    }

    private let state: Monitor<State>
    private let write: @Sendable (String) throws(SystemError) -> Void

    /// Up to `capacity` bytes wait, beside as many that are being written. `write` takes one line, and may block.
    package init(capacity: Int, write: @escaping @Sendable (String) throws(SystemError) -> Void) {
        state = Monitor(State(buffer: LogBuffer(capacity: capacity)))
        self.write = write
        state.update(startThreadIfNeeded)
    }

    /// Blocks until every line has been written or the time is up, and returns whether they have.
    @discardableResult
    package func flush(atMost limit: TimeSpan = .seconds(1)) -> Bool {
        state.wait(atMost: limit) { $0.buffer.isEmpty && !$0.isWriting }
    }

    func add(_ line: String, format: Logger.Format) {
        state.update { state in
            state.buffer.add(line)
            state.format = format
            startThreadIfNeeded(&state)
        }
    }

    /// If the system refuses a thread, there is nowhere to say so. The lines wait, and the next one tries again.
    private func startThreadIfNeeded(_ state: inout State) {
        guard !state.hasThread else { return }
        state.hasThread = (try? SystemThread.start(name: "log") { self.run() }) != nil
    }

    private func run() {
        var unreported = 0
        while true {
            let (batch, format) = state.wait(until: { !$0.buffer.isEmpty }, then: Self.beginWriting)
            for line in batch.lines {
                report(dropped: &unreported, format: format)
                // A line that cannot be written, as on a full disk, counts as dropped.
                do { try write(line) } catch { unreported += 1 }
            }
            unreported += batch.dropped
            report(dropped: &unreported, format: format)
            state.update { $0.isWriting = false }
        }
    }

    private static func beginWriting(_ state: inout State) -> (LogBuffer.Batch, Logger.Format) {
        state.isWriting = true
        return (state.buffer.take(), state.format)
    }

    /// The count is kept for as long as the report cannot be written either.
    private func report(dropped count: inout Int, format: Logger.Format) {
        guard count > 0 else { return }
        let message = "dropped log lines that standard error did not take"
        if (try? write(format.line(.warning, message, ["lines": "\(count)"]))) != nil { count = 0 }
    }
}
