// The tool behind the EmbedFiles plugin: FileEmbedder CONSTANT OUTPUT FILE...
// String literals compile in a moment, where SwiftPM's own `.embedInCode` byte arrays take half a minute.
import FoundationEssentials

let paths: [String] = Array(CommandLine.arguments.dropFirst(2))
var source: String = "let \(CommandLine.arguments[1]): [(name: String, text: String)] = [\n"
for path in paths.dropFirst() {
    let text = try String(contentsOfFile: path, encoding: .utf8)
    source += "(\(URL(filePath: path).lastPathComponent.debugDescription), \(text.debugDescription)),\n"
}
source += "]\n"

// SwiftPM runs this tool again whenever it plans a build, and recompiles every module that uses a rewritten file.
if FileManager.default.contents(atPath: paths[0]) != Data(source.utf8) {
    try source.write(toFile: paths[0], atomically: true, encoding: .utf8)
}
