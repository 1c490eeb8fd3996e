import Basics
import Foundation
import JSON
import Model
import Testing
import Transfer

struct ImporterTests {
    private func read(_ bytes: [UInt8], pieceSize: Int = 1 << 20, expansionLimit: Int = 1 << 30) throws
        -> Importer<DeviceColumn>.Batch
    {
        let importer = Importer<DeviceColumn>(expansionLimit: expansionLimit)
        var all = Importer<DeviceColumn>.Batch()
        for piece in stride(from: 0, to: bytes.count, by: pieceSize).map({ Array(bytes[$0...].prefix(pieceSize)) }) + [
            nil
        ] {
            importer.feed(piece)
            while let batch = try importer.next() {
                all.items += batch.items
                all.rejected += batch.rejected
                all.skipped.merge(batch.skipped, uniquingKeysWith: +)
            }
        }
        return all
    }

    /// In the text and the result, `T1` stands for the first token.
    private func summary(_ text: String, encoding: String.Encoding = .utf8, pieceSize: Int = 1 << 20) throws -> [String]
    {
        let spelled = text.replacing(/T(\d)(?!\d)/) { token(Int($0.1) ?? 0) }.replacing("A1", with: androidToken(1))
        let batch = try read(Array(#require(spelled.data(using: encoding))), pieceSize: pieceSize)
        let devices = batch.items.map { _, device in
            let fields = device.fields
            let parts: [String?] = [
                fields.provider == .fcm ? "A1" : "T" + fields.token.text.suffix(1), fields.user?.text,
                fields.environment?.rawValue, fields.kind?.rawValue,
                fields.topics?.map(\.text).joined(separator: "+"), fields.timeZone?.text,
                device.registeredAt?.description, device.retiredBecause,
            ]
            return parts.compactMap(\.self).joined(separator: " ")
        }
        return devices + batch.rejected.map { "line \($0.row)" }
            + (batch.skipped.isEmpty ? [] : ["\(batch.skipped.values.reduce(0, +)) skipped"])
    }

    @Test(
        arguments: [
            "token,user\nT1,Zoë 😀\nT2,\"a,\"\"b\"\n",
            "sep=;\r\nDevices; March\r\n\r\n User ;Device Token;\r\nZoë 😀 ;T1;\r\n;;\r\n\"a,\"\"b\";T2",
            "\ttoken\tuser\r\tT1\tZoë 😀\r\ttoken\tuser\r\tT2\ta,\"b\r",
            #"[{"token":"T1","user":"Zoë 😀"},\#n {"token":"T2","user":"a,\"b","x":["]"]}]"#,
            #"{"token":"T1","user":"Zoë 😀"}\#r\#n\#n{"token":"T2","user":"a,\"b"}"#,
            #"{"note":{"items":[]},"items":[{"token":"T1","user":"Zoë 😀"},\#n{"token":"T2","user":"a,\"b"}],"next_cursor":null}"#,
        ], [String.Encoding.utf8, .utf16, .utf32])
    func everyFormGivesTheSameDevicesInAnyPieces(text: String, encoding: String.Encoding) throws {
        for size in [1, 7, 1 << 20] {
            #expect(try summary(text, encoding: encoding, pieceSize: size) == ["T1 Zoë 😀", "T2 a,\"b"])
        }
    }

    @Test(arguments: [
        (
            "id,identifier,timezone,device_type,notification_types,last_active\nx,T1,3600,0,-2,1700000000\nx,A1,0,1,1,\nx,a@b.c,0,11,1,\nx,,0,0,,",
            ["T1 +01:00 2023-11-14T22:13:20.000Z OptedOut", "A1 +00:00", "2 skipped"]
        ),
        (
            #"{"Endpoints":[{"EndpointArn":"arn:aws:sns:r:1:endpoint/APNS_VOIP_SANDBOX/a/b","Attributes":{"Token":"T1","Enabled":"true","CustomUserData":"u"}},"#
                + #"{"EndpointArn":"arn:aws:sns:r:1:endpoint/GCM/a/b","Attributes":{"Token":"A1","Enabled":"false"}}]}"#,
            ["T1 u sandbox voip", "A1 OptedOut"]
        ),
        (
            #"{"results":[{"deviceType":"ios","deviceToken":"T1","channels":["","a"],"timeZone":"Asia/Tokyo"},{"deviceType":"ios"}]}"#,
            ["T1 a Asia/Tokyo", "1 skipped"]
        ),
        (
            "id,active,date_created,device_id,registration_id,user_id\n1,f,2024-01-02 03:04:05.123456+00,x,T1,7\n2,True,,x,T2,\\N",
            ["T1 7 2024-01-02T03:04:05.123Z OptedOut", "T2"]
        ),
        ("T1\nT2\n", ["T1", "T2"]),
        (
            "token,user,active\nT1,\"a\nb\",t\nT2,1.2E+15,t\nT3,u,WAHR\nT4,u\nT5,a,b,t\n,u,t\nT6,u,t",
            ["T6 u", "line 2", "line 4", "line 5", "line 6", "line 7", "line 8"]
        ),
        (#"{"token":"T1\#n{"token":"T2"}\#n7"#, ["T2", "line 1", "line 3"]),
    ])
    func sourcesAndBadRows(text: String, expected: [String]) throws { #expect(try summary(text) == expected) }

    @Test func aLegacyEncodingSpoilsOnlyTheRowsThatNeedIt() throws {
        #expect(try summary("token,user,note\nT1,Zoë,\nT2,u,Zoë", encoding: .windowsCP1252) == ["T2 u", "line 2"])
    }

    @Test(arguments: [
        ("", "empty"), ("a,b\n1,2", "no header"), ("token,Token\n", "two columns"), ("token\n\"T1\nT2", "line 2"),
        (#"[{"token":"#, "middle"), ("PK\u{3}\u{4}", "workbook"), ("```json\n[]\n```", "fence"),
        ("// Old\n[]", "comment"),
    ])
    func aFileThatCannotBeReadSaysWhy(text: String, cause: String) {
        #expect(#expect(throws: ImportFailure.self) { try summary(text) }?.complaint.contains(cause) == true)
    }

    @Test(arguments: [("id,badge\nu1,2\nTotal,2", ["u1"], 1), (#"{"id":"Total"}"#, ["Total"], 0)])
    func aRowOfTotalsIsNoUser(text: String, users: [String], rejected: Int) throws {
        let importer = Importer<UserColumn>()
        var batches: [Importer<UserColumn>.Batch] = []
        for piece in [Array(text.utf8), nil] {
            importer.feed(piece)
            while let batch = try importer.next() { batches.append(batch) }
        }
        #expect(batches.flatMap(\.items).map(\.item.user.text) == users)
        #expect(batches.flatMap(\.rejected).count == rejected)
    }

    @Test func gzipIsUnpackedWithinItsLimit() async throws {
        let folder = try TemporaryFolder()
        try folder.write("a", "token\n" + (0..<3000).map { token($0) + "\n" }.joined())
        _ = try await Program("/bin/sh", ["-c", #"cd "$0" && gzip -c a a > a.gz"#, folder.path]).finish()
        let packed = try Files.read(folder.path + "/a.gz")
        #expect(try read(packed, pieceSize: 1001).items.count == 6000)
        #expect(
            #expect(throws: ImportFailure.self) { try read(packed, expansionLimit: 100_000) }?.complaint.contains(
                "unpacks") == true)
        #expect(
            #expect(throws: ImportFailure.self) { try read(packed.dropLast(9)) }?.complaint.contains("cut short")
                == true)
    }

    @Test func anyUserSurvivesCSVAndRunsNoFormula() throws {
        var random = SeededRandom(seed: 3)
        let parts = ["=", "+", "-", "@", "'", "\"", ",", ";", " ", "\u{A0}", "\u{301}", "1", ".0", "E+", "NULL", "é"]
        let users = (0..<2000).map { _ in (0...random.below(3)).map { _ in random.pick(parts) }.joined() }
        let items = users.map { (["token": .string(token(1)), "user": .string($0)] as JSON).bytes }
        let file = try ExportFormat.csv.head(like: items[0]) + items.flatMap(ExportFormat.csv.line)
        #expect(try read(file).items.map(\.item.fields.user) == users.map(Name.init(stored:)))
        #expect(
            !users.contains {
                Cell.written($0).utf8.first { $0 != 0x22 }.map("=+-@".utf8.contains) == true
                    && !$0.utf8.starts(with: [0x22])
            })
    }
}
