import Access
import Basics
import Cryptography
import EventLoop
import JSON
import Testing

@testable import API

struct SignedTokenTests {
    private let now = Timestamp(milliseconds: 1_000_000)

    private func unsigned(_ header: String, _ claims: String) -> String {
        [header, claims].map { Base64.encodeURL(Array($0.utf8)) }.joined(separator: ".")
    }

    @Test(arguments: [
        (#""exp":941"#, nil), (#""exp":940"#, "has expired."), (#""exp":"2000""#, "needs exp, in Unix seconds."),
        (#""exp":2e12"#, "has exp in milliseconds; it must be Unix seconds."), (#""exp":2000,"nbf":1060"#, nil),
        (#""exp":2000,"nbf":1061"#, "is not valid yet."), (#""exp":2000,"nbf":"x""#, "is not valid yet."),
    ])
    func timesHaveAMinutesLeeway(times: String, complaint: String?) throws {
        let token = try SignedToken(unsigned(#"{"alg":"ES256"}"#, #"{"iss":"i","aud":["b","a"],\#(times)}"#) + ".")
        var refusal: TokenRefusal?
        do { try token.check(issuer: "i", audience: "a", now: now) } catch { refusal = error }
        #expect(refusal?.complaint == complaint)
    }

    @Test(arguments: [
        #"{"alg":"none"}"#, #"{"alg":"HS256"}"#, #"{"alg":"es256"}"#, #"{"alg":"ES256","crit":["b64"]}"#, "[]",
    ])
    func onlyTwoAlgorithmsAreRead(header: String) {
        #expect(throws: TokenRefusal.self) { try SignedToken(unsigned(header, "{}") + ".") }
    }

    @Test func aKeyCountsOnlyForItsIDItsAlgorithmAndItsUse() throws {
        let key = try PrivateKey.generateP256()
        func isVerified(_ header: String, more: String = "") throws -> Bool? {
            let signed = unsigned(header, "{}")
            let token = try SignedToken(signed + "." + Base64.encodeURL(try key.signES256(Array(signed.utf8))))
            let (x, y) = (
                Base64.encodeURL(Array(key.publicKey.bytes[1...32])),
                Base64.encodeURL(Array(key.publicKey.bytes[33...]))
            )
            return KeySet(
                try json(#"{"keys":[{"kty":"EC","crv":"P-256","kid":"k","x":"\#(x)","y":"\#(y)"\#(more)}]}"#))?
                .verifies(token)
        }
        #expect(try isVerified(#"{"alg":"ES256","kid":"k"}"#) == true && isVerified(#"{"alg":"ES256"}"#) == true)
        #expect(try isVerified(#"{"alg":"RS256","kid":"k"}"#) == false)
        #expect(try isVerified(#"{"alg":"ES256","kid":"other"}"#) == false)
        #expect(try isVerified(#"{"alg":"ES256","kid":"k"}"#, more: #","use":"enc""#) == false)
    }

    @Test func anRSAKeyThatAnyoneCouldSignForIsNone() {
        let modulus = [UInt8](repeating: 0xFF, count: 256)
        #expect(RSAPublicKey(modulus: modulus, exponent: [1, 0, 1]) != nil)
        #expect(RSAPublicKey(modulus: modulus, exponent: [1]) == nil)
        #expect(RSAPublicKey(modulus: [0] + modulus.dropFirst(128), exponent: [1, 0, 1]) == nil)
    }

    @Test(arguments: [
        (#""email":"a","email_verified":true"#, #""sub":"s""#, "a"),
        (#""email":"a","email_verified":"true""#, #""sub":"s""#, "s"),
        (#""email":"a""#, #""sub":"s","email":"a","email_verified":true"#, "a"),
        (#""email":"a""#, #""sub":"s","email":"b","email_verified":true"#, "s"),
        (#""email":"a","email_verified":false"#, #""sub":"s","email":"a","email_verified":true"#, "s"),
        (#""email_verified":true"#, #""sub":"s","email":"b""#, "s"),
        (#""x":1"#, #""sub":"other","email":"b","email_verified":true"#, "s"),
    ])
    func anAddressCountsOnlyIfItsOwnSourceHasVerifiedIt(token: String, info: String, name: String) throws {
        #expect(Claims(token: try json(#"{"sub":"s",\#(token)}"#), userInfo: try json("{\(info)}")).name == name)
    }

    @Loop
    @Test func whatIsPublishedIsFetchedHourlyAndOutlastsAFailure() async throws {
        let clock = ManualClock()
        let provider = CountingProvider()
        let published = Published(pause: .seconds(10), clock: clock, logger: quietLogger, fetch: provider.fetch)
        #expect(try await [published.get(), published.refreshed()] == [1, 1])
        for (wait, down, value) in [(TimeSpan.hours(1), false, 2), (.hours(1), true, 2), (.minutes(5), false, 4)] {
            (provider.isDown, provider.fetched) = (down, Signal())
            clock.advance(by: wait)
            await provider.fetched.wait()
            #expect(await (try? published.refreshed()) == (down ? nil : value))
            #expect(published.value == value)
        }
    }
}

@Loop
private final class CountingProvider {
    var (fetches, isDown, fetched) = (0, false, Signal())

    func fetch() throws -> Int {
        fetches += 1
        fetched.raise()
        if isDown { throw ProviderFailure(description: "down") }
        return fetches
    }
}
