import Basics
import Engine
import Glibc
import Model

/// Copies a database as it stands at one moment, while a gateway goes on using it. It blocks. The copy is whole and
/// on disk before it has its name; until then it is at `partialPath`.
package struct Backup: Sendable {
    private let source: String
    private let target: String

    package init(of source: String, to target: String) {
        self.source = source
        self.target = target
    }

    package var partialPath: String { target + ".partial" }

    package func run() throws {
        guard !Files.exists(target) else { throw StoreUnavailable("\(target) exists. Name a new file.") }
        let database = try Connection(path: source, isReadOnly: true)
        try Migrations().checkCanOpen(database)
        try Files.write("", to: partialPath, secret: true)
        defer { unlink(partialPath) }
        try database.run("VACUUM INTO ?", [Files.absolute(partialPath)])
        try Files.sync(partialPath)
        try systemCall { rename(partialPath, target) }
        try Files.sync(Files.folder(of: target))
    }
}
