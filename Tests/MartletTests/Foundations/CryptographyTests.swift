import Basics
import Cryptography
import Foundation
import Testing

struct CryptographyTests {
    /// FIPS 180-4's example, and RFC 4231's second.
    @Test func digestsMatchPublishedVectors() {
        #expect(
            Hex.encode(Digest(of: "abc").bytes) == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
        let code = Digest(authenticating: Array("what do ya want for nothing?".utf8), key: Array("Jefe".utf8))
        #expect(Hex.encode(code.bytes) == "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843")
    }

    /// RFC 6979, appendix A.2.5: P-256 with SHA-256, over "sample".
    @Test func aPublishedSignatureVerifies() throws {
        let secret = "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721"
        let der = try #require(Hex.decode("30310201010420" + secret + "a00a06082a8648ce3d030107"))
        let key = try PrivateKey(pem: Array(PEM.text(label: "EC PRIVATE KEY", der: der).utf8))
        let signature = try #require(
            Hex.decode(
                "efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716f7cb1c942d657c41d436c7a1b6e29f65f3e900dbb9aff4064dc4ab2f843acda8"
            ))
        #expect(key.verifiesES256(signature, of: Array("sample".utf8)))
        #expect(!key.verifiesES256(signature, of: Array("simple".utf8)))
    }

    /// One signature in 128 has a half with a leading zero, which must keep its place.
    @Test func everySignatureIs64Bytes() throws {
        let key = try PrivateKey.generateP256()
        for number in 0..<600 {
            let message = Array(String(number).utf8)
            #expect(key.verifiesES256(try key.signES256(message), of: message))
        }
    }

    @Test func aKeySurvivesHowPeopleCopyIt() throws {
        let key = try PrivateKey.generateP256()
        let pem = key.pem
        let spellings = [
            pem.replacing("\n", with: "\r\n"), pem.replacing("\n", with: "\\n"), pem.replacing("\n", with: "\\\\n"),
            pem.replacing("\n", with: " "),
            pem.replacing("\n", with: ""), "\u{FEFF}" + pem, "\"" + pem + "\"", Base64.encode(Array(pem.utf8)),
            pem.split(separator: "\n").dropFirst().dropLast().joined(),
            pem.replacing("-----", with: "\u{2014}\u{2013}"),
        ]
        for spelling in spellings { #expect(try PrivateKey(pem: Array(spelling.utf8)) == key) }
        #expect(try PrivateKey(pem: Array(#require(pem.data(using: .utf16)))) == key)
    }

    @Test func whatIsNoKeyIsNamed() throws {
        let key = try PrivateKey.generateP256()
        let certificate = try Certificate.selfSigned(key: key, names: ["DNS:localhost"]).pem
        let cut = key.pem.split(separator: "\n").enumerated().filter { $0.offset != 2 }.map(\.element).joined(
            separator: "\n")
        for (text, cause) in [
            (certificate, "certificate"), (cut, "cut short"), ("hello!", "no private key"), ("", "cut short"),
        ] {
            #expect(
                #expect(throws: CryptographyError.self) { try PrivateKey(pem: Array(text.utf8)) }?.description.contains(
                    cause) == true)
        }
    }
}
