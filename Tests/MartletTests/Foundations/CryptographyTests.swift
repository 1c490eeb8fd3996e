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

    /// From the test vectors published with RFC 9180: mode 0, KEM 0x10, KDF 1, AEAD 2, the first encryption.
    @Test func hpkeMatchesThePublishedVector() throws {
        func key(_ secret: String) throws -> PrivateKey {
            let der = try #require(Hex.decode("30310201010420" + secret + "a00a06082a8648ce3d030107"))
            return try PrivateKey(pem: Array(PEM.text(label: "EC PRIVATE KEY", der: der).utf8))
        }
        let ephemeral = try key("90345e3a1d116c1dd39ae76d95ab858c142223a63e44f8f85318cfa91a84858e")
        let recipient = try key("317f915db7bc629c48fe765587897e01e282d3e8445f79f27f65d031a88082b2")
        let (hpke, aad) = (HPKE(info: Array("Ode on a Grecian Urn".utf8)), Array("Count-0".utf8))
        let plaintext = Array("Beauty is truth, truth beauty".utf8)
        var sealed = try hpke.seal(plaintext, to: recipient.publicKey, with: ephemeral, aad: aad)
        #expect(
            Hex.encode(sealed) == "04c06b4f6bebc7bb495cb797ab753f911aff80aefb86fd8b6fcc35525f3ab5f03e"
                + "0b21bd31a86c6048af3cb2d98e0d3bf01da5cc4c39ff5370d331a4f1f7d5a4e0"
                + "58c61a45059d0c5704560e9d88b564a8b63f1364b8d1fcb3c4c6ddc1d291742465e902cd216f8908da49f8f96f")
        #expect(hpke.open(sealed, with: recipient, aad: aad) == plaintext)
        #expect(hpke.open(sealed, with: ephemeral, aad: aad) == nil)
        sealed[70] ^= 1
        #expect(hpke.open(sealed, with: recipient, aad: aad) == nil)
    }

    /// One signature in 128 has a half with a leading zero, which must keep its place.
    @Test func everySignatureIs64Bytes() throws {
        let key = try PrivateKey.generateP256()
        for number in 0..<600 {
            let message = Array(String(number).utf8)
            #expect(key.verifiesES256(try key.signES256(message), of: message))
        }
    }

    @Test func comparingKeysOfTwoTypesLeavesNoErrorBehind() throws {
        let curve = try PrivateKey.generateP256()
        let rsa = try PrivateKey.generateRSA()
        #expect(curve != rsa)
        #expect(CryptographyError.openSSL("no reason").description == "no reason")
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
            (certificate, "certificate"), (cut, "cut short"), ("hello!", "no private key"), ("", "no private key"),
        ] {
            #expect(
                #expect(throws: CryptographyError.self) { try PrivateKey(pem: Array(text.utf8)) }?.description.contains(
                    cause) == true)
        }
    }
}
