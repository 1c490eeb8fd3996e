import Basics
import Cryptography
import Domain
import HTTP

/// One app's settings for Apple's push service.
package struct APNsSettings: Equatable, Sendable {
    package struct Server: Equatable, Sendable {
        package let environment: Environment
        package let address: WebAddress
        package let credential: SigningKey

        /// Apple's own, unless `address` says otherwise.
        package init(environment: Environment, address: WebAddress? = nil, credential: SigningKey) {
            self.environment = environment
            self.address =
                address
                ?? WebAddress(
                    secureHost: environment == .production ? "api.push.apple.com" : "api.sandbox.push.apple.com")
            self.credential = credential
        }
    }

    package let bundleID: String
    /// Those in use. The first is tried first.
    package let servers: [Server]
    /// Where `attachment_url` goes: keys nested in this order.
    package var attachmentKey: [String] = ["data", "attachment-url"]
    package var transport: TransportSettings = TransportSettings()

    package init(bundleID: String, servers: [Server]) {
        self.bundleID = bundleID
        self.servers = servers
    }
}
