import Basics
import JSON
import Model

extension Command {
    static let list: Command = Command(
        name: "list", summary: "List, get, put or delete the lists of users that a send can go to, or leave out",
        details: """
            put reads users' ids from FILE, one on each line or in any form that `import` takes; - is standard input.
            Its status is 1 if a row was rejected. get shows how many members a list has, and never who they are.
            """,
        operands: ["list|get|put|delete", "[NAME]", "[FILE]"],
        options: [.json] + Option.remote
    ) { arguments in
        let words: [String] = arguments.operands
        let path: String = "lists/" + (try arguments.storedName(of: "list"))
        var printer = Printer(fields: ["name", "count", "updated_at"], arguments)
        switch (arguments.operand, words.count) {
        case ("list", 1): printer.print(try await Remote(arguments).items("lists", query: [], limit: UserList.limit))
        case ("get", 2): printer.print([try await Remote(arguments).call(path)])
        case ("put", 3):
            let result: JSON = try await Remote.upload(words[2], to: path, method: "PUT", arguments)
            if !arguments.has("json") { Printer.printRejectedRows(of: result) }
            printer.print([result])
            if !arguments.has("json"), let erased = result["erased_count"]?.integer, erased > 0 {
                Terminal.say("Left out, since their users have been erased: \(erased).")
            }
            guard result["rejected_count"]?.integer == 0 else { throw Failure("not every row could be read.") }
        case ("delete", 2):
            try await Remote(arguments).perform("DELETE", path)
            Terminal.say("Deleted.")
        default:
            throw UsageError("say list, get NAME, put NAME FILE, or delete NAME.")
        }
    }
}

extension Arguments {
    /// The second operand, which names a template or a list. It is empty if there is none.
    func storedName(of what: String) throws -> String {
        guard operands.count > 1 else { return "" }
        guard Template.isName(operands[1]) else {
            throw UsageError(
                "a \(what)'s name has 1 to 64 letters, digits, dots, dashes and underscores, and no dot at its start.")
        }
        return operands[1]
    }
}
