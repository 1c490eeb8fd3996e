Process.main { await CommandLineInterface.run(Array(CommandLine.arguments.dropFirst())) }
