import Basics
import Testing

@testable import HTTP
@testable import Networking

struct RequestParserTests {
    private func parse(_ text: String) throws(Refusal) -> [String] {
        var (parser, seen): (RequestParser, [String]) = (RequestParser(headerLimit: 200), [])
        parser.feed(Array(text.utf8)[...])
        while let event = try parser.next() {
            switch event {
            case .head(let head): seen.append("\(head.method) \(head.target) \(head.keepsAlive ? "open" : "close")")
            case .body(let bytes): seen.append(String(utf8: bytes))
            case .end: seen.append("end")
            }
        }
        return seen
    }

    @Test func readsPipelinedRequestsOfEveryFraming() throws {
        let text =
            "POST /a HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: Chunked\r\n\r\n2;x=y\r\nab\r\n1\r\nc\r\n0\r\nTrailer: v\r\n\r\n"
            + "\r\nPUT http://x:1/b?q HTTP/1.1\r\nHOST: x\r\nContent-Length:\t2 \r\nConnection: a, Close\r\n\r\nde"
            + "GET /c HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /d HTTP/1.0\r\n\r\n"
        #expect(
            try parse(text) == [
                "POST /a open", "ab", "c", "end", "PUT /b?q close", "de", "end", "GET /c open", "end", "GET /d close",
                "end",
            ])
    }

    @Test(arguments: [
        "Content-Length: 1\r\nContent-Length: 1", "Content-Length: 1\r\nTransfer-Encoding: chunked",
        "Content-Length: +1",
        "Content-Length: 1, 1", "Transfer-Encoding: gzip, chunked", "Content-Length : 1", "A: b\r\n c",
        "A: b\nContent-Length: 1",
        "A: b\rc", "Host: y", "Transfer-Encoding: chunked\r\n\r\n0x1", "Transfer-Encoding: chunked\r\n\r\n1\r\nab",
        "Transfer-Encoding: chunked\r\n\r\nFFFFFFFFFFFFFFFF",
    ])
    func ambiguousFramingIsRefused(lines: String) {
        #expect(
            #expect(throws: Refusal.self) { try parse("POST / HTTP/1.1\r\nHost: x\r\n\(lines)\r\n\r\n") }?.status == 400
        )
    }

    @Test(arguments: [
        ("GET / HTTP/1.1\r\n\r\n", 400), ("GET /a b HTTP/1.1\r\n", 400), ("GET / HTTP/3.0\r\n", 505),
        ("GET /" + String(repeating: "a", count: 200), 431), (String(repeating: "\r\n", count: 101), 431),
    ])
    func otherFaultsHaveTheirStatus(text: String, status: Int) {
        #expect(#expect(throws: Refusal.self) { try parse(text) }?.status == status)
    }

    @Test func targetsAreDecodedAfterTheyAreSplit() {
        let target = Target("/a%2Fb/%C3%A9+/?x=1%262+3&y")
        #expect(target?.segments == ["a/b", "é+"])
        #expect(target?.query.map { "\($0.name)=\($0.value)" } == ["x=1&2 3", "y="])
        #expect(["/%", "/%zz", "/?a=%E9"].allSatisfy { Target($0) == nil })
    }
}

struct AddressTests {
    @Test func addressesAndBlocks() throws {
        #expect(
            [":80", "localhost:1", "[::1]:2", "0.0.0.0:3"].map { SocketAddress($0)?.description } == [
                "[::]:80", "127.0.0.1:1", "[::1]:2", "0.0.0.0:3",
            ])
        #expect(["8080", "a.b:1", "::1:2", "1.2.3.4:65536", "[x]:1"].allSatisfy { SocketAddress($0) == nil })
        for (block, address, expected) in [
            ("10.0.0.0/8", "10.9.8.7", true), ("10.0.0.0/8", "11.0.0.0", false), ("10.0.0.1", "::ffff:10.0.0.1", true),
            ("fd00::/8", "fd12::1", true), ("0.0.0.0/0", "::1", false), ("::/0", "::1", true),
        ] {
            #expect(try #require(IPNetwork(block)).contains(#require(IPAddress(address))) == expected)
        }
    }

    @Test func bothFamiliesAreTriedInTurn() {
        let addresses = ["[::1]:1", "[::2]:1", "[::3]:1", "127.0.0.1:1"].compactMap { SocketAddress($0) }
        #expect(Resolver.alternatingFamilies(addresses) == [0, 3, 1, 2].map { addresses[$0] })
    }

    @Test func aLoginWithoutAPasswordKeepsItsColon() {
        #expect(WebAddress("http://token@proxy:3128")?.login == "token:")
    }

    @Test func noProxyExceptions() throws {
        let rule = ProxyRule(
            proxy: try #require(WebAddress("http://me:p%40ss@proxy:3128")),
            exceptions: ".apple.example, 127.0.0.0/8,host:1")
        let direct = [
            "api.apple.example:443", "apple.example:1", "127.0.0.9:1", "host:1", "pineapple.example:1", "host:2",
        ]
        .compactMap { HostAndPort($0) }.map { rule.proxy(for: $0) == nil }
        #expect(direct == [true, true, true, true, false, false])
        #expect(rule.proxy(for: HostAndPort(host: "x", port: 1))?.login == "me:p@ss")
    }
}
