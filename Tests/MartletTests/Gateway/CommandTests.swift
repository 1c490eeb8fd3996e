import Basics
import Cryptography
import EventLoop
import Glibc
import HTTP
import JSON
import Networking
import Testing

/// The binary, as a user runs it.
@Loop
struct CommandTests {
    @Test(arguments: ["serve", "dev", "simulate", "check", "key"])
    func everyCommandExplainsItself(command: String) async throws {
        let help = try await Program.run(command, "--help")
        #expect(help.status == 0 && help.output.contains("Usage: martlet \(command)"))
        #expect(try await Program.run("--help").output.contains("\n  \(command) "))
        #expect(try await Program.run(command, "--nonsense").status == 2)
    }

    @Test func theVersionIsTheDocuments() async throws {
        #expect(
            try await Program.run("--version").output
                == "martlet \(OpenAPI.document[path: "info/version"]?.string ?? "")\n")
        #expect(try await Program.run("serv").output.contains(#"Did you mean "serve"?"#))
    }

    @Test func theCurlThatDevPrintsSendsAPush() async throws {
        let dev = try Program(Program.martlet, ["dev", "--listen=127.0.0.1:0"])
        let lines = await dev.read(until: "/simulator/pushes").split(separator: "\n")
        let script = lines.filter { $0.hasPrefix("  curl") || $0.hasPrefix("    -d") }.joined(separator: "\n")
        let result = try await Program("/bin/sh", ["-ec", script]).finish()
        #expect(
            result.output.contains(#""accepted":1"#)
                && result.output.contains(#""payload":{"aps":{"alert":{"title":"Hello""#))
        #expect(await dev.finish(signal: SIGINT).status == 0)
    }

    @Test func whatKeyAndSimulatePrintMakesAConfigurationThatPassesTheCheck() async throws {
        let folder = try TemporaryFolder()
        let simulate = try Program(
            Program.martlet,
            ["simulate", "--listen", "127.0.0.1:0", "--data", folder.path, "--bundle-id", "com.example.shop"])
        let apns = await simulate.read(until: "production: {").split(separator: "\n").map { "    " + $0 }.joined(
            separator: "\n")
        let configuration = try await Program.run("key", "--scopes", "admin").output + "apps:\n  shop:\n" + apns + "\n"
        let good = try await Program.run(
            "check", variables: ["MARTLET_CONFIG": folder.write("good.yaml", configuration)])
        #expect(good.status == 0 && good.output.contains("the credential is accepted"), "\(good.output)")

        for (old, new, cause) in [
            ("SIMTEAM001", "OTHERTEAM1", "InvalidProviderToken"), ("example.shop", "example.shoe", "TopicDisallowed"),
        ] {
            let path = try folder.write("bad.yaml", configuration.replacing(old, with: new))
            let bad = try await Program.run("check", "--config", path)
            #expect(bad.status == 1 && bad.output.contains(cause))
            #expect(try await Program.run("check", "--config", path, "--offline").status == 0)
        }
        #expect(await simulate.finish(signal: SIGTERM).status == 0)
    }

    /// Runs `serve` under one of `prlimit`'s limits, sending to the simulator of `gateway`.
    private func serve(like gateway: TestGateway, limit: String) async throws -> (
        program: Program, address: SocketAddress
    ) {
        await gateway.stop()
        let program = try Program(
            "/usr/bin/prlimit", [limit, Program.martlet, "serve", "--config", gateway.configurationPath])
        let address = try #require(await program.read(until: "version=").firstMatch(of: /address=(\S+)/)).1
        return (program, try #require(SocketAddress(String(address))))
    }

    private func send(_ client: Client, query: String = "") async throws -> Response {
        let body = #"{"to":{"tokens":["\#(token(1))"]},"body":"\#(String(repeating: "x", count: 3000))"}"#
        let headers = [Header("authorization", "Bearer " + TestGateway.adminKey)]
        return try await client.send(
            Request(
                method: "POST", target: "/v1/apps/shop/notifications" + query, headers: headers, body: Array(body.utf8))
        )
    }

    @Test func aFullDiskLosesNothingAndNeedsNoRestart() async throws {
        try await TestGateway.run { gateway in
            let (program, address) = try await serve(like: gateway, limit: "--fsize=700000:unlimited")
            let client = try Client(to: address)
            var acknowledged = 0
            while try await send(client).status == 202, acknowledged < 1000 { acknowledged += 1 }
            #expect(try await send(client).headers["retry-after"] != nil)
            #expect(try await client.send(Request(method: "GET", target: "/readyz")).status == 503)

            _ = try await Program(
                "/usr/bin/prlimit", ["--fsize=unlimited", "--pid=\(program.id)"]
            ).finish()
            await program.read(until: "can be written again")
            #expect(try await send(client, query: "?wait=30").status == 200)
            await gateway.arrivals(acknowledged + 1)
            #expect(await program.finish(signal: SIGTERM).status == 0)
            #expect(gateway.simulator.inbox.count == acknowledged + 1)
        }
    }

    @Test func clientsCannotTakeTheLastDescriptors() async throws {
        try await TestGateway.run { gateway in
            let (program, address) = try await serve(like: gateway, limit: "--nofile=64")
            let client = try Client(to: address)
            _ = try await client.send(Request(method: "GET", target: "/healthz"))
            var crowd: [RawClient] = []
            for _ in 0..<80 { crowd.append(try await RawClient(to: address)) }
            #expect(await program.read(until: "refused a connection").contains("limit of 32"))
            #expect(try await send(client, query: "?wait=30").status == 200)
            for member in crowd { member.connection.close() }
            #expect(await program.finish(signal: SIGTERM).status == 0)
        }
    }

    @Test func runningOutOfDescriptorsOnlyDelaysNewConnections() async throws {
        try await TestGateway.run { gateway in
            let (program, address) = try await serve(like: gateway, limit: "--nofile=256")
            let process = "--pid=\(program.id)"
            _ = try await Program("/usr/bin/prlimit", ["--nofile=3:256", process]).finish()
            let client = try Client(to: address)
            let waiting = Task { try await send(client, query: "?wait=30") }
            #expect(await program.read(until: "cannot accept").contains("Too many open files"))
            _ = try await Program("/usr/bin/prlimit", ["--nofile=256", process]).finish()
            #expect(try await waiting.value.status == 200)
            #expect(await program.finish(signal: SIGTERM).status == 0)
        }
    }
}
