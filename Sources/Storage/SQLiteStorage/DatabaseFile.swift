import Basics
import Engine
import Glibc
import Model

/// The right to use a database file. Claims live in one process's memory, so a second process would send everything
/// again. The kernel drops the lock when its holder dies.
final class DatabaseFile: Sendable {
    /// Absolute, with links followed.
    let path: String
    private let lock: Int32

    /// Creates the file if need be, closed to other accounts. SQLite gives new side files the same mode.
    init(claiming given: String, creates: Bool = true) throws(StoreUnavailable) {
        do {
            // Closing any descriptor of a file drops the locks that SQLite holds on it, so an existing one is not
            // opened.
            if creates, !Files.exists(given) {
                close(try systemCall { open(given, O_RDWR | O_CREAT | O_CLOEXEC, 0o600) })
            }
            let path: String = Files.exists(given) ? try Self.resolve(given) : Files.absolute(given)
            self.path = path
            lock = try systemCall { open(path + "-lock", O_RDWR | O_CREAT | O_CLOEXEC, 0o600) }
        } catch {
            throw StoreUnavailable("\(error). Check that its folder exists and that this account may write there.")
        }
        guard flock(lock, LOCK_EX | LOCK_NB) == 0 else {
            close(lock)
            throw StoreUnavailable(
                "another martlet is using it. Stop that one, or give this one a database of its own.")
        }
    }

    static func resolve(_ path: String) throws(SystemError) -> String {
        guard let resolved = realpath(path, nil) else { throw SystemError(code: errno) }
        defer { free(resolved) }
        return String(cString: resolved)
    }

    /// To call once the file is known to be Martlet's own.
    func closeToOtherAccounts() throws(StoreUnavailable) {
        for file in ["", "-wal", "-shm"].map({ path + $0 }) {
            var status = stat()
            guard stat(file, &status) == 0, status.st_mode & 0o077 != 0 else { continue }
            do { try systemCall { chmod(file, status.st_mode & 0o700) } } catch {
                throw StoreUnavailable(
                    "other accounts can read \(file), and it cannot be closed to them: \(error). Make this account its owner."
                )
            }
        }
    }

    /// To call once, after the last connection has closed.
    func release() { close(lock) }
}
