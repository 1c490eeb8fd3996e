import Foundation
import PackagePlugin

/// Compiles a folder of text files into a target as `embeddedFiles`, so that the binary needs no file beside it.
@main
struct EmbedFiles: BuildToolPlugin {
    private let folders: [String: String] = [
        "SQLiteStorage": "migrations", "PostgresStorage": "migrations/postgres", "API": "Sources/API/Embedded",
    ]

    func createBuildCommands(context: PluginContext, target: Target) throws -> [Command] {
        guard let folder = folders[target.name] else { return [] }
        let root = context.package.directoryURL.appending(path: folder)
        let files = try FileManager.default.subpathsOfDirectory(atPath: root.path).sorted().map {
            root.appending(path: $0)
        }
        .filter {
            ["sql", "json", "html", "css", "js", "svg"].contains($0.pathExtension)
                && !$0.lastPathComponent.hasPrefix(".")
        }
        let output = context.pluginWorkDirectoryURL.appending(path: "EmbeddedFiles.swift")
        return [
            .buildCommand(
                displayName: "Embedding \(folder)", executable: try context.tool(named: "FileEmbedder").url,
                arguments: [output.path] + files.map(\.path), inputFiles: files, outputFiles: [output])
        ]
    }
}
