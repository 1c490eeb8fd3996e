import Glibc

/// The process's standard streams and environment. Output is unbuffered, so that a pipe sees each line at once.
package enum Terminal {
    package static func say(_ text: String) { try? write(Array((text + "\n").utf8)) }

    package static func write(_ bytes: [UInt8]) throws(SystemError) {
        try Files.write(bytes, toDescriptor: STDOUT_FILENO)
    }

    /// Writes to standard error, after the lines that the process log still holds. If those cannot be written, nobody
    /// is reading, and the text is dropped so that the process can go on to exit.
    package static func complain(_ text: String) {
        guard LogWriter.standardError.flush() else { return }
        try? Files.write(Array((text + "\n").utf8), toDescriptor: STDERR_FILENO)
    }

    package static var isOutputWatched: Bool { isatty(STDOUT_FILENO) == 1 }

    /// Rewrites one line of standard error, if that is a terminal. An empty text clears it.
    package static func showProgress(_ text: String) {
        if isatty(STDERR_FILENO) == 1 { try? Files.write(Array("\r\(text)\u{1B}[K".utf8), toDescriptor: STDERR_FILENO) }
    }

    /// An empty variable counts as absent.
    package static func variable(_ name: String) -> String? {
        getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
    }
}
