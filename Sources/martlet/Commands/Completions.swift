import Basics

extension Command {
    static let completions: Command = Command(
        name: "completions", summary: "Print the completions for bash, zsh or fish", operands: ["SHELL"]
    ) { arguments in
        let commands = CommandLineInterface.commands
        let names = commands.map(\.name).joined(separator: " ")
        func cases(_ action: (String) -> String) -> String {
            commands.map {
                "\($0.name)) " + action(($0.options.map(\.name) + ["help"]).map { "--" + $0 }.joined(separator: " "))
                    + " ;;"
            }.joined(separator: "\n")
        }
        switch arguments.operand {
        case "bash":
            Terminal.say(
                """
                _martlet() {
                local words="\(names)"
                [ "$COMP_CWORD" -eq 1 ] || case ${COMP_WORDS[1]} in
                \(cases { "words='\($0)'" })
                esac
                [[ $COMP_CWORD -eq 1 || $2 == -* ]] && mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
                }
                complete -o default -F _martlet martlet
                """)
        case "zsh":
            Terminal.say(
                """
                #compdef martlet
                if (( CURRENT == 2 )); then compadd \(names); return; fi
                [[ $PREFIX == -* ]] || { _files; return }
                case $words[2] in
                \(cases { "compadd -- \($0)" })
                esac
                """)
        case "fish":
            let options = commands.flatMap { command in
                command.options.map {
                    "complete -c martlet -n '__fish_seen_subcommand_from \(command.name)' -l \($0.name)"
                }
            }
            Terminal.say(
                (["complete -c martlet -f -n __fish_use_subcommand -a '\(names)'"] + options).joined(separator: "\n"))
        default:
            throw UsageError("the shell must be bash, zsh or fish.")
        }
    }
}
