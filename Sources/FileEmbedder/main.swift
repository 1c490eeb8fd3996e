// The tool behind the EmbedFiles plugin: FileEmbedder OUTPUT FILE...
// String literals compile in a moment, where SwiftPM's own `.embedInCode` byte arrays take half a minute.
import FoundationEssentials

let paths: [String] = Array(CommandLine.arguments.dropFirst())
var source: String = "let embeddedFiles: [(name: String, text: String)] = [\n"
for path in paths.dropFirst() {
    let text = try String(contentsOfFile: path, encoding: .utf8)
    source += "(\(URL(filePath: path).lastPathComponent.debugDescription), \(text.debugDescription)),\n"
}
try (source + "]\n").write(toFile: paths[0], atomically: true, encoding: .utf8)
