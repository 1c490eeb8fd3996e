import Glibc

/// The process's standard streams and environment. Output is unbuffered, so that a pipe sees each line at once.
package enum Terminal {
    package static func say(_ text: String) { try? Files.write(text + "\n", toDescriptor: STDOUT_FILENO) }
    package static func complain(_ text: String) { try? Files.write(text + "\n", toDescriptor: STDERR_FILENO) }

    /// An empty variable counts as absent.
    package static func variable(_ name: String) -> String? {
        getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
    }
}
