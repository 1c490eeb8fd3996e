import Basics
import Configuration
import Testing

/// Certificates as OpenSSL's own tool writes them.
struct CertificateTests {
    let folder: TemporaryFolder

    init() async throws {
        folder = try TemporaryFolder()
        let script = """
            cd "$0" && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 40 -keyout key.pem -out cert.pem \\
                -subj /UID=com.example.shop/CN=Push &&
            pack() { name=$1; shift; openssl pkcs12 -export -passout pass:secret -out $name.p12 "$@"; } &&
            pack new -in cert.pem -inkey key.pem && pack old -legacy -in cert.pem -inkey key.pem &&
            pack open -in cert.pem -inkey key.pem -passout pass: && pack keyless -nokeys -in cert.pem && pack bare -nocerts -inkey key.pem &&
            cat cert.pem key.pem > both.pem && openssl pkcs12 -in new.p12 -passin pass:secret -passout pass:secret -out locked.pem &&
            openssl x509 -in cert.pem -outform der -out aps.cer && base64 new.p12 > new.txt
            """
        let (status, output) = try await Program("/bin/sh", ["-c", script, folder.path]).finish()
        try #require(status == 0, "\(output)")
    }

    private func load(_ file: String, password: String, bundleID: String = "com.example.shop") throws -> Settings {
        let text =
            "apps: {shop: {apns: {bundle_id: \(bundleID), certificate_file: \(file), certificate_password: '\(password)'}}}"
        return try Settings(file: folder.write("martlet.yaml", text)) { _ in nil }
    }

    @Test func everyFormGivesTheSameIdentity() throws {
        let expected = try load("both.pem", password: "")
        for (file, password) in [
            ("new.p12", "secret"), ("old.p12", "secret"), ("open.p12", ""), ("locked.pem", "secret"),
            ("new.txt", "secret"),
        ] {
            #expect(try load(file, password: password).apps[0].apns == expected.apps[0].apns, "\(file)")
        }
        #expect([0, 11, 41].map { expected.expiryWarnings(now: .now() + .days($0)).count } == [0, 1, 1])
        #expect(
            try load("both.pem", password: "", bundleID: "com.other").warnings.contains {
                $0.contains("com.example.shop")
            })
    }

    @Test func eachFaultIsToldFromTheOthers() {
        for (file, password, cause) in [
            ("old.p12", "wrong", "that password"), ("new.p12", "", "needs a password"),
            ("locked.pem", "wrong", "that password"),
            ("keyless.p12", "secret", "no private key"), ("bare.p12", "secret", "no certificate"),
            ("cert.pem", "", "no private key"),
            ("key.pem", "", "no certificate"), ("aps.cer", "", "no private key"), ("martlet.yaml", "", "neither"),
        ] {
            let error = #expect(throws: ConfigurationError.self) { try load(file, password: password) }
            #expect(error?.description.contains(cause) == true, "\(file): \(error?.description ?? "")")
        }
    }
}
