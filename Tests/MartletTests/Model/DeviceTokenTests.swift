import Basics
import Model
import Testing

struct DeviceTokenTests {
    static let hex = String(repeating: "a1b2c3d4", count: 8)

    @Test(arguments: [
        hex, hex.uppercased(), " \(hex)\r\n", "<" + Array(repeating: "a1b2c3d4", count: 8).joined(separator: " ") + ">",
        "\"\(hex)\"",
        "Optional(\"\(hex)\")", "0x" + hex, "\u{200B}" + hex + "\u{A0}", "obLD1KGyw9ShssPUobLD1KGyw9ShssPUobLD1KGyw9Q=",
        "obLD1KGyw9ShssPUobLD1KGyw9ShssPUobLD1KGyw9Q", Array(repeating: "A1-B2-C3-D4", count: 8).joined(separator: "-"),
        "{length = 32, bytes = 0x\(hex)}",
    ])
    func everySpellingIsOneToken(spelling: String) throws {
        #expect(try DeviceToken(spelling, for: .apns).text == Self.hex)
    }

    @Test(arguments: [
        ("{length = 32, bytes = 0xa1b2c3d4 a1b2c3d4 ... a1b2c3d4 }", "digits left out"),
        ("32 bytes", "digits left out"),
        ("(null)", "placeholder"), ("", "placeholder"), ("BLACKLISTED", "placeholder"),
        ("<YOUR_DEVICE_TOKEN>", "placeholder"),
        ("[object Object]", "placeholder"), ("ExponentPushToken[abc]", "Expo"), ("abc:APA91bMadeUp", "FCM"),
        ("123e4567-e89b-12d3-a456-426614174000", "UUID"), (String(hex.dropLast()), "63 hex digits"),
        ("(((((" + hex + ")))))", "other than the hex digits"), ("a1b2", "4 hex digits"),
        (String(repeating: "ab", count: 513), "1026 hex digits"), ("G" + hex.dropFirst(), "other than the hex digits"),
        ("ThisIsNotAnythingThatApplesGiveOutAtAllQQQA", "other than the hex digits"),
    ])
    func whatIsNoTokenIsNamed(text: String, cause: String) {
        let found = problem { try DeviceToken(text, for: .apns) }
        #expect(found?.complaint.contains(cause) == true && found?.code == "invalid_token")
    }

    /// A space in front is dropped, but it takes the text past the quick test.
    @Test func theQuickReadingOfFCMTokensAgreesWithTheFullOne() {
        let pieces = [
            "a1b2", "c3d4e5f6", "Z", "_", "-", "--", ":", ".", "...", "ToKeN", "toke", "APA91b", "bytes", "(",
        ]
        var random = SeededRandom(seed: 5)
        var texts = [
            "123e4567-e89b-12d3-a456-426614174000", "-123e4567--zzzz-12d3-a456-426614174000-", Self.hex,
            String(Self.hex.prefix(22)), "YOUR_DEVICE_TOKEN_GOES_HERE", androidToken(1),
        ]
        texts += [21, 22, 63, 64, 2048, 2049].map { "token" + String(repeating: "x", count: $0 - 5) }
        texts += (0..<3000).map { _ in (0..<random.below(20)).map { _ in random.pick(pieces) }.joined() }
        for text in texts {
            #expect((try? DeviceToken(text, for: .fcm)) == (try? DeviceToken(" " + text, for: .fcm)), "\(text)")
        }
    }

    @Test(arguments: [32, 80, 128])
    func randomTokensReadTheSameFromBase64(length: Int) throws {
        var random = SeededRandom(seed: length)
        for _ in 0..<300 {
            let bytes = (0..<length).map { _ in UInt8(random.below(256)) }
            #expect(try DeviceToken(Base64.encode(bytes), for: .apns).text == Hex.encode(bytes))
        }
    }
}
